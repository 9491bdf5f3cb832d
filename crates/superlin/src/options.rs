//! Options that several commands share, and how their values are written.

use std::{collections::BTreeSet, ops::RangeInclusive, path::PathBuf, str::FromStr};

use kernel::AnyKernel;
use record::{Footprint, Machine, Plan, Shard};

pub use crate::placement::Placement;
use crate::status::wrong_usage;

/// The most values that a list may stand for.
const MOST_VALUES: usize = 1000;
/// A range of up to this many counts takes them all; a longer one doubles.
const EVERY_COUNT: u64 = 16;

/// Positive whole numbers and ranges of them, such as `96,496` or `64..4096`.
#[derive(Debug, Clone, PartialEq)]
pub struct Numbers(Vec<RangeInclusive<u64>>);

impl FromStr for Numbers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| match record::units::size(text) {
            Some(value) if value as f64 <= 1e15 => Ok(value),
            _ => Err(format!(
                "`{}` is not a whole number from 1 to 1e15; write 96,496 or 64..4k",
                text.trim()
            )),
        };
        let range = |item: &str| {
            let (first, last) =
                item.split_once("..=").or(item.split_once("..")).unwrap_or((item, item));
            let range = number(first)?..=number(last)?;
            if range.is_empty() {
                Err(format!("the range {item} runs backwards"))
            } else {
                Ok(range)
            }
        };
        let ranges: Vec<_> = text.split_terminator(',').map(range).collect::<Result<_, _>>()?;
        let fits = (1..=MOST_VALUES).contains(&ranges.len());
        if fits { Ok(Self(ranges)) } else { Err(format!("give from 1 to {MOST_VALUES} values")) }
    }
}

impl Numbers {
    pub fn has_range(&self) -> bool {
        self.0.iter().any(|range| range.start() < range.end())
    }

    pub fn contains(&self, number: u64) -> bool {
        self.0.iter().any(|range| range.contains(&number))
    }

    /// As problem sizes, in order.
    pub fn sizes(&self, footprint: Option<&Footprint>) -> Vec<u64> {
        self.expanded(|first, last| analysis::sizes::between(first, last, footprint))
    }

    /// As counts of threads, ranks or copies, in order.
    pub fn counts(&self) -> Vec<u32> {
        let counts = self.expanded(|first, last| match last - first {
            ..EVERY_COUNT => (first..=last).collect(),
            _ => std::iter::successors(Some(first), |count| Some(2 * count))
                .take_while(|count| *count < last)
                .chain([last])
                .collect(),
        });
        counts.into_iter().map(|count| count.try_into().unwrap_or(u32::MAX)).collect()
    }

    fn expanded(&self, values: impl Fn(u64, u64) -> Vec<u64>) -> Vec<u64> {
        let all: BTreeSet<u64> =
            self.0.iter().flat_map(|range| values(*range.start(), *range.end())).collect();
        all.into_iter().collect()
    }
}

/// `2%` or `0.02`.
pub fn fraction(text: &str) -> Option<f64> {
    let (number, scale) =
        text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    number.trim().parse::<f64>().ok().map(|value| value / scale)
}

/// A small fraction.
pub fn share(text: &str) -> Result<f64, String> {
    let share = fraction(text).filter(|&share| share > 0.0 && share < 0.5);
    share.ok_or("expected a share above 0 and below 50%, such as 2% or 0.02".to_owned())
}

/// `60s`, `1.5m`, `2h`, or plain seconds.
pub fn seconds(text: &str) -> Result<f64, String> {
    let seconds = text
        .trim()
        .parse()
        .or_else(|_| humantime::parse_duration(text).map(|time| time.as_secs_f64()));
    seconds
        .ok()
        .filter(|seconds| (1e-3..=1e8).contains(seconds))
        .ok_or("expected a time such as 60s, 10m or 2h".to_owned())
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    match numbers {
        Some((index, count)) if (1..=count).contains(&index) => Ok(Shard { index, count }),
        _ => Err("expected I/N with I from 1 to N, such as 2/4".to_owned()),
    }
}

/// Which machine.
#[derive(clap::Args)]
pub struct MachineChoice {
    /// An hwloc XML file (from `lstopo --of xml`) in place of this machine
    #[arg(long, value_name = "FILE")]
    pub topology: Option<PathBuf>,
}

impl MachineChoice {
    pub fn load(&self) -> Result<Machine, machine::Error> {
        self.topology.as_deref().map_or_else(machine::this_machine, machine::from_file)
    }
}

/// What every measuring command takes.
#[derive(clap::Args)]
pub struct Measuring {
    /// Problem sizes: a list such as 96,496, or a range such as 64..4096, within which sizes are
    /// added until each region's edges are placed
    #[arg(long, value_name = "LIST")]
    pub sizes: Option<Numbers>,
    #[command(flatten)]
    pub placement: Placement,
    /// The most time to spend, such as 60s or 10m
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub budget: Option<f64>,
    /// A cell has enough samples when its 95% interval is this narrow on each side [default: 2%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub precision: Option<f64>,
    /// An efficiency this close to 1 counts as linear [default: 5%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub tolerance: Option<f64>,
    /// Fixes the order of blocks and all random draws [default: from the clock]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Measure only part I of N, for `superlin merge` to join
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
    /// A new or empty folder for the run [default: under results/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Go on with a run that was stopped; --budget may extend it
    #[arg(long, value_name = "DIR", conflicts_with = "out")]
    pub resume: Option<PathBuf>,
    /// Measure the plan of a stored run again, on this machine
    #[arg(long, value_name = "RUN", conflicts_with_all = ["resume", "sizes", "threads", "layouts"])]
    pub like: Option<PathBuf>,
    /// Store the samples and print the findings, but write no plots, page or tables
    #[arg(long)]
    pub no_report: bool,
    /// Show the plan, and measure nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Measuring {
    /// `usual` with whatever these options set, the series and teams aside.
    pub fn plan(&self, usual: Plan) -> Plan {
        let clock =
            std::time::UNIX_EPOCH.elapsed().map_or(0, |time| u64::from(time.subsec_nanos()));
        Plan {
            refine: self.sizes.as_ref().map_or(usual.refine, Numbers::has_range),
            budget_seconds: self.budget.unwrap_or(usual.budget_seconds),
            precision: self.precision.unwrap_or(usual.precision),
            tolerance: self.tolerance.unwrap_or(usual.tolerance),
            seed: self.seed.unwrap_or(clock),
            shard: self.shard,
            ..usual
        }
    }

    /// Whether any option says what to measure, beyond how long.
    pub fn shapes_plan(&self) -> bool {
        self.sizes.is_some() || self.placement != Placement::default() || self.shard.is_some()
    }
}

/// The named kernels in the order of `offered`, or all of them.
pub fn chosen_kernels(
    mut offered: Vec<Box<dyn AnyKernel>>,
    names: &[String],
) -> anyhow::Result<Vec<Box<dyn AnyKernel>>> {
    let known: Vec<String> = offered.iter().map(|kernel| kernel.describe().name).collect();
    if let Some((_, twice)) =
        known.iter().enumerate().find(|(at, name)| known[..*at].contains(name))
    {
        return Err(wrong_usage(format!(
            "two kernels are named {twice:?}; give each its own name"
        )));
    }
    if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
        return Err(wrong_usage(format!(
            "unknown kernel {unknown:?}; choose from {}",
            known.join(", ")
        )));
    }
    offered.retain(|kernel| names.is_empty() || names.contains(&kernel.describe().name));
    Ok(offered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges() {
        let numbers = |text: &str| text.parse::<Numbers>();
        assert_eq!(numbers("496, 96,1e3,96,").unwrap().sizes(None), [96, 496, 1000]);
        assert_eq!(numbers("64k,1Mi,2^10").unwrap().sizes(None), [1024, 64_000, 1 << 20]);
        assert_eq!(numbers("1..4").unwrap().counts(), [1, 2, 3, 4]);
        assert_eq!(numbers("2..48").unwrap().counts(), [2, 4, 8, 16, 32, 48]);
        for bad in ["", "0", "-3", "1.5", "8..2", "a", "2..", "1e30"] {
            assert!(numbers(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn kernels_of_one_name_are_refused_since_their_curves_would_merge() {
        let twice = kernels::all().into_iter().chain(kernels::all()).collect();
        assert!(chosen_kernels(twice, &[]).err().unwrap().to_string().contains("two kernels"));
    }

    #[test]
    fn shares_and_times() {
        assert_eq!((share("2%"), share("0.02")), (Ok(0.02), Ok(0.02)));
        assert!(share("2").is_err() && share("nan").is_err());
        assert_eq!(
            (seconds("90"), seconds("1.5m"), seconds("500ms")),
            (Ok(90.0), Ok(90.0), Ok(0.5))
        );
        assert!(seconds("0").is_err() && seconds("soon").is_err());
    }
}
