//! One series as it was read, before it becomes part of a record.

use std::collections::BTreeMap;

use record::{Metric, Scaling, Team};

use crate::error::{format_list, quote};

/// A team, ordered by its processors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Processors {
    /// The bits of a positive number, which sort as the number does.
    total: u64,
    ranks: u32,
}

impl Processors {
    /// None if there are none, or more than a team can count.
    pub fn new(threads: f64, ranks: f64) -> Option<Self> {
        let total = threads * ranks;
        (total > 0.0 && total <= 1e9)
            .then_some(Self { total: total.to_bits(), ranks: ranks as u32 })
    }

    pub fn count(self) -> f64 {
        f64::from_bits(self.total)
    }

    pub fn team(self) -> Team {
        let threads = self.count() / f64::from(self.ranks);
        if threads.fract() == 0.0 {
            Team { ranks: self.ranks, ..Team::of_threads(threads as u32) }
        } else {
            Team { load: Some(threads), ..Team::of_threads(1) }
        }
    }
}

/// A cell's size and team.
pub type Key = (Option<u64>, Processors);

/// The repetitions of one setting.
#[derive(Debug, Clone, Default)]
pub struct Runs {
    pub times: Vec<f64>,
    /// The standard deviation over the mean, where the file states it.
    pub cv: Option<f64>,
    /// One unit in the last digit of the most precise time, as a fraction of that time.
    pub resolution: f64,
    /// The table's rows that the times come from.
    pub rows: Vec<u32>,
}

impl Runs {
    pub fn from_time(seconds: f64) -> Self {
        Self { times: vec![seconds], ..Self::default() }
    }

    /// The geometric mean, which one stalled run moves little. A thousand runs settle it.
    pub fn geometric_mean(&self) -> f64 {
        let some = self.times.iter().step_by(1 + self.times.len() / 1000);
        (some.clone().map(|time| time.ln()).sum::<f64>() / some.count() as f64).exp()
    }
}

/// One series.
#[derive(Debug, Clone, Default)]
pub struct Timings {
    /// The parts of its name, one for each column that tells series apart.
    pub labels: Vec<String>,
    pub metric: Metric,
    pub scaling: Scaling,
    pub cells: BTreeMap<Key, Runs>,
    /// A separate serial program's times, by size.
    pub serial: BTreeMap<Option<u64>, Runs>,
    pub serial_name: String,
}

impl Timings {
    /// With no team, returns the serial program's runs.
    pub fn get_runs_mut(&mut self, size: Option<u64>, team: Option<Processors>) -> &mut Runs {
        match team {
            Some(team) => self.cells.entry((size, team)).or_default(),
            None => self.serial.entry(size).or_default(),
        }
    }

    /// Spreadsheets omit trailing zeros, so `2` beside `1.05` means 2.00. A value is taken to have as
    /// many decimals or significant digits as the series' most precise one, whichever is coarser.
    pub fn refine_resolutions(&mut self) {
        let exponent = if self.metric == Metric::Throughput { -1 } else { 1 };
        let mut all = Vec::from_iter(self.cells.values_mut().chain(self.serial.values_mut()));
        let [mut relative, mut absolute] = [f64::INFINITY; 2];
        for runs in &all {
            relative = relative.min(runs.resolution);
            absolute = absolute.min(runs.resolution * runs.times[0].powi(exponent));
        }
        for runs in &mut all {
            runs.resolution =
                runs.resolution.min(relative.max(absolute / runs.times[0].powi(exponent)));
        }
    }

    pub fn get_serial_runs(&self, size: Option<u64>) -> Option<&Runs> {
        self.serial.get(&size).or(self.serial.get(&None))
    }

    /// The cells of each size, from the fewest processors to the most.
    pub fn curves(&self) -> Vec<Vec<Key>> {
        let keys: Vec<Key> = self.cells.keys().copied().collect();
        keys.chunk_by(|a, b| a.0 == b.0).map(<[Key]>::to_vec).collect()
    }

    /// The name and the first values, by which the user can check them before overriding a refusal.
    pub fn describe(&self) -> String {
        let values = self.cells.iter().map(|((_, team), runs)| {
            let value = if self.metric == Metric::Throughput {
                runs.times[0].recip()
            } else {
                runs.times[0]
            };
            format!("{} at p = {}", value as f32, team.count())
        });
        format!("{} (read as {}; check these first)", quote(&self.name()), format_list(values))
    }

    pub fn name(&self) -> String {
        let labels = self.labels.iter().filter(|label| !label.is_empty());
        let mut labels: Vec<&str> = labels.map(String::as_str).collect();
        labels.dedup();
        labels.join(", ")
    }
}
