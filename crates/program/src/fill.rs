//! Placeholders such as `{threads}` and `{size/ranks}`.

use std::{ops::Range, sync::LazyLock};

use record::{Arithmetic, Command, Formula, Plan, Scaling, Side, size_where};
use regex::Regex;

/// These may take part in arithmetic.
const NUMBERS: [&str; 5] = ["threads", "ranks", "size", "copy", "seed"];
const TEXTS: [&str; 6] = ["param", "tmp", "data", "stdout", "home", "user"];

/// After a `$` it is a shell's variable, and none of ours.
static BRACES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$?\{[A-Za-z0-9_.+*/^()-]+\}").expect("the pattern is valid"));

/// What stands in braces with no space, known or not, with the place of the whole.
pub fn braces(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    BRACES.find_iter(text).filter_map(|found| {
        Some((found.range(), found.as_str().strip_prefix('{')?.strip_suffix('}')?))
    })
}

fn arithmetic(inner: &str) -> Option<Arithmetic> {
    // Awk's `{size++}` would pass for arithmetic.
    let whole = inner.ends_with(|c: char| c.is_alphanumeric() || c == ')');
    inner.parse::<Arithmetic>().ok().filter(|formula| {
        let names = formula.names();
        whole && !names.is_empty() && names.iter().all(|name| NUMBERS.contains(&name.as_str()))
    })
}

/// The braces that are filled in. Others, such as awk's, stay as they are.
pub fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    braces(text).filter(|(_, inner)| {
        TEXTS.contains(inner) || NUMBERS.contains(inner) || arithmetic(inner).is_some()
    })
}

/// Whether some placeholder in these texts is `name`, or is arithmetic in it.
pub fn mentions<'a>(texts: impl IntoIterator<Item = &'a String>, name: &str) -> bool {
    let mut all = texts.into_iter().flat_map(|text| placeholders(text));
    all.any(|(_, inner)| inner.split(|c: char| !c.is_alphabetic()).any(|word| word == name))
}

/// Everything in a command that is filled in.
pub fn texts(command: &Command) -> impl Iterator<Item = &String> + Clone {
    let steps =
        [&command.setup_once, &command.setup, &command.prepare, &command.check, &command.stdin];
    let words = command.arguments.iter().chain(command.baseline.iter().flatten());
    words.chain(steps.into_iter().flatten())
}

/// Whether a shell takes this text literally, whatever quotes stand around it.
pub fn needs_no_quotes(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-@+".contains(c))
}

/// The directories of a run. None needs quotes, so each can stand anywhere in a shell command.
#[derive(Debug, Clone, Default)]
pub struct Directories {
    /// The run's own, which holds `{tmp}`, `{data}` and `{stdout}`.
    pub scratch: String,
    pub home: Option<String>,
}

/// What is the same for both sides of a block.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Instance {
    pub seed: u64,
    pub param: Option<String>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FillError {
    #[error(
        "has {{{inner}}}, which is {value}; make it whole with round(), floor() or ceil(), or write a decimal point in it to pass a fraction"
    )]
    NotWhole { inner: String, value: f64 },
    #[error(
        "has {{{0}}}, which has no value here that is safe in a command; write the value itself"
    )]
    NoValue(String),
}

/// What the placeholders stand for in one process.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub threads: u32,
    pub ranks: u32,
    pub copy: usize,
    pub size: Option<u64>,
    pub instance: &'a Instance,
    pub directories: &'a Directories,
}

impl Values<'_> {
    pub fn tmp(&self) -> String {
        format!("{}/tmp-{}", self.directories.scratch, self.copy)
    }

    pub fn data(&self) -> String {
        format!("{}/data", self.directories.scratch)
    }

    pub fn stdout(&self) -> String {
        format!("{}/stdout-{}", self.directories.scratch, self.copy)
    }

    fn number(&self, name: &str) -> Option<u64> {
        match name {
            "threads" => Some(self.threads.into()),
            "ranks" => Some(self.ranks.into()),
            "copy" => Some(self.copy as u64),
            "size" => self.size,
            "seed" => Some(self.instance.seed),
            _ => None,
        }
    }

    fn get(&self, inner: &str) -> Result<String, FillError> {
        let value = match inner {
            "param" => self.instance.param.clone(),
            "tmp" => Some(self.tmp()),
            "data" => Some(self.data()),
            "stdout" => Some(self.stdout()),
            "home" => self.directories.home.clone(),
            "user" => {
                let name =
                    ["USER", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
                name.filter(|name| needs_no_quotes(name))
            }
            _ if NUMBERS.contains(&inner) => self.number(inner).map(|number| number.to_string()),
            _ => return self.compute(inner),
        };
        value.ok_or_else(|| FillError::NoValue(inner.to_owned()))
    }

    /// A program that reads 33.3 as 33 would do less work on the team, and seem faster.
    fn compute(&self, inner: &str) -> Result<String, FillError> {
        let of = |name: &str| self.number(name).map(|number| number as f64);
        let value = arithmetic(inner).and_then(|formula| formula.value(of));
        match value.filter(|value| value.is_finite()) {
            None => Err(FillError::NoValue(inner.to_owned())),
            Some(value) if (value - value.round()).abs() <= 1e-15 * value.abs() => {
                Ok((value.round() + 0.0).to_string())
            }
            Some(value) if inner.contains('.') => Ok(value.to_string()),
            Some(value) => Err(FillError::NotWhole { inner: inner.to_owned(), value }),
        }
    }

    pub fn fill(&self, text: &str) -> Result<String, FillError> {
        let (mut filled, mut done) = (String::new(), 0);
        for (place, inner) in placeholders(text) {
            filled = filled + &text[done..place.start] + &self.get(inner)?;
            done = place.end;
        }
        Ok(filled + &text[done..])
    }
}

/// The values of a plan's executions, as far as they are known before the run.
pub struct PlannedValues<'a> {
    plan: &'a Plan,
    /// One for each series.
    instances: Vec<Instance>,
    directories: Directories,
}

impl<'a> PlannedValues<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let params = plan.series.iter().map(|series| series.param.clone());
        let home = std::env::home_dir().unwrap_or_default().display().to_string();
        // No file exists below this scratch directory, just as none does at the start of a run.
        let directories = Directories { scratch: "/dev/null".to_owned(), home: Some(home) };
        Self {
            plan,
            instances: params.map(|param| Instance { seed: 1, param }).collect(),
            directories,
        }
    }

    /// Both sides of every cell, in all shards.
    pub fn iter(&self) -> impl Iterator<Item = (Side, Values<'_>)> {
        let cells = Plan { shard: None, ..self.plan.clone() }.cells();
        cells.into_iter().flat_map(|cell| {
            let series = &self.plan.series[cell.series];
            let team = &self.plan.teams[cell.team];
            let baseline = Values {
                threads: 1,
                ranks: 1,
                copy: 0,
                size: cell.size,
                instance: &self.instances[cell.series],
                directories: &self.directories,
            };
            let size = cell.size.map(|size| match series.scaling {
                Scaling::Weak => weak_size(series.work.as_ref(), size, team.processors()),
                Scaling::Strong => size,
            });
            let parallel = Values { threads: team.threads, ranks: team.ranks, size, ..baseline };
            [(Side::Baseline, baseline), (Side::Team, parallel)]
        })
    }
}

/// The size with `processors` times the work of `size`. Without a formula the work is the size.
pub fn weak_size(work: Option<&Formula>, size: u64, processors: f64) -> u64 {
    let work = |size| work.map_or(size, |work| work.at(size));
    size_where(work, processors * work(size as f64)).round() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(text: &str) -> Result<String, FillError> {
        Values {
            threads: 2,
            ranks: 3,
            copy: 1,
            size: Some(300),
            instance: &Instance::default(),
            directories: &Directories::default(),
        }
        .fill(text)
    }

    #[test]
    fn arithmetic_is_filled_in_and_other_braces_stay() {
        let filled = fill(
            "{size/ranks} {threads*ranks}x{copy+1} {3e7/threads} {0.5/threads} {ceil(size/7)} {size^2}",
        );
        assert_eq!(filled.unwrap(), "100 6x2 15000000 0.25 43 90000");
        let others = "${size} {print} {size++} {1..3} {2} {size*rows} {a,b} { size }";
        assert_eq!(fill(others).unwrap(), others);
        assert!(mentions([&"{size/ranks}".to_owned()], "ranks"));
    }

    #[test]
    fn a_share_that_is_not_whole_is_refused() {
        assert!(matches!(fill("{size/7}"), Err(FillError::NotWhole { .. })));
        assert!(matches!(fill("{size/(threads-2)}"), Err(FillError::NoValue(_))));
    }
}
