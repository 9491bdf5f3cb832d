use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Baseline, CellId, Command, Series, named_enum};

/// What was asked for. Blocks refer to `series` and `teams` by position.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    pub source: Source,
    pub series: Vec<Series>,
    pub teams: Vec<Team>,
    /// CPUs that other processes kept busy at the start, and that teams avoid where they can.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taken_cpus: Vec<u32>,
    /// Whether sizes may be added between the given ones to place a region's edges.
    pub refine: bool,
    pub budget_seconds: f64,
    /// The half-width of the interval for E, relative to E, at which a cell has enough blocks.
    pub precision: f64,
    /// d: an efficiency within 1 ± d counts as linear.
    pub tolerance: f64,
    pub seed: u64,
    pub pages: Pages,
    pub shard: Option<Shard>,
}

impl Plan {
    pub fn is_imported(&self) -> bool {
        matches!(self.source, Source::Imported { .. })
    }

    /// The user's program, if that is what is timed.
    pub fn command(&self) -> Option<&Command> {
        match &self.source {
            Source::Command(command) => Some(command),
            _ => None,
        }
    }

    /// The cells that it starts from; of a sharded plan, this shard's.
    pub fn cells(&self) -> Vec<CellId> {
        let (mut cells, mut turn) = (Vec::new(), 0);
        for (index, series) in self.series.iter().enumerate() {
            // The values of `--param` are compared in interleaved blocks, so they share a shard.
            if series.param.is_some() {
                turn = 0;
            }
            for team in 0..self.teams.len() {
                let sizes = match series.size_of_team(self.teams[team].processors()) {
                    None if !series.sizes.is_empty() => {
                        let max_size = series.max_size_by_team.get(team).unwrap_or(&u64::MAX);
                        series
                            .sizes
                            .iter()
                            .filter(|size| *size <= max_size)
                            .copied()
                            .map(Some)
                            .collect()
                    }
                    // A size that was left out of the plan stays out.
                    Some(size) if !series.sizes.contains(&size) => Vec::new(),
                    size => vec![size],
                };
                for size in sizes {
                    if self.shard.is_none_or(|shard| turn % shard.count + 1 == shard.index) {
                        cells.push(CellId { series: index, team, size });
                    }
                    turn += u32::from(!self.refine);
                }
                // Placing a curve's edges needs all its cells on one node.
                turn += u32::from(self.refine);
            }
        }
        cells
    }

    /// Every CPU of a team or a named baseline, in order.
    pub fn cpus(&self) -> Vec<u32> {
        let named = self.series.iter().filter_map(|series| match series.baseline {
            Baseline::Cpu { cpu } => Some(cpu),
            _ => None,
        });
        let teams = self.teams.iter().flat_map(|team| team.cpus.iter().copied());
        teams.chain(named).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            source: Source::Kernels,
            series: Vec::new(),
            teams: Vec::new(),
            taken_cpus: Vec::new(),
            refine: false,
            budget_seconds: 50.0,
            precision: 0.02,
            tolerance: 0.05,
            seed: 1,
            pages: Pages::Small,
            shard: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Source {
    Kernels,
    Command(Box<Command>),
    /// Someone's timings. They are not paired: a block holds the repetitions of one cell, and the
    /// baseline is found among the other blocks of its series.
    Imported {
        /// The file's name, without its folder.
        file: String,
        /// How it was read: the columns taken and the rows skipped.
        notes: Vec<String>,
    },
}

/// The processors of a cell's parallel side.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Team {
    /// Threads of each rank or copy.
    pub threads: u32,
    pub ranks: u32,
    /// Independent copies of the program that run at once.
    pub copies: u32,
    /// A load that is not a whole number; it then stands for the three counts above.
    pub load: Option<f64>,
    pub layout: Option<Layout>,
    /// Other layouts that pick equivalent CPUs, and are measured by this team.
    pub coincides: Vec<Layout>,
    /// The operating system's CPU numbers, by thread; empty where unknown.
    pub cpus: Vec<u32>,
    /// The last-level caches that the host spread the team over, where the topology is not true.
    /// The analysis finds it, and a plan never has it.
    #[serde(skip)]
    pub host_caches: Option<u32>,
}

impl Team {
    /// A team of threads whose placement is unknown.
    pub fn of_threads(threads: u32) -> Self {
        let (coincides, cpus) = (Vec::new(), Vec::new());
        Self {
            threads,
            ranks: 1,
            copies: 1,
            load: None,
            layout: None,
            coincides,
            cpus,
            host_caches: None,
        }
    }

    /// One thread on each of `cpus`.
    pub fn pinned(layout: Layout, cpus: Vec<u32>) -> Self {
        Self { layout: Some(layout), threads: cpus.len() as u32, cpus, ..Self::of_threads(1) }
    }

    /// p in S = T(1)/T(p).
    pub fn processors(&self) -> f64 {
        let counts = [self.threads, self.ranks, self.copies];
        self.load.unwrap_or(counts.into_iter().map(f64::from).product())
    }
}

named_enum! {
    Layout {
        /// The fewest packages, NUMA nodes, L3s and L2s.
        Tight = "tight",
        /// The most of each.
        Loose = "loose",
        /// Sibling threads of as few cores as possible.
        Smt = "smt",
        /// Cores of every kind.
        Mixed = "mixed",
    }
}

named_enum! {
    #[derive(Default)]
    Pages {
        #[default]
        Small = "small",
        /// Transparent huge pages.
        Huge = "huge",
    }
}

/// Part `index` of `count`, from 1, of a sweep that is split over nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}
