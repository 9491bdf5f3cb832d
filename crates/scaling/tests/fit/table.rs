//! Runs as an importer would give them, made from a known truth.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use record::{Block, CellId, Header, Plan, Run, Sample, Series, Side, Source, Team};
use statrs::distribution::{ContinuousCDF, Normal};
use superlin_scaling::fit::{self, Fit, Options};

pub const POWERS: &[u32] = &[1, 2, 4, 8, 16];
pub const DENSE: &[u32] = &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16];

pub fn amdahl(p: f64) -> f64 {
    5.0 + 95.0 / p
}

/// Amdahl's law with the parallel part halved from `step`.
pub fn stepped(step: f64, p: f64) -> f64 {
    5.0 + if p < step { 95.0 } else { 47.5 } / p
}

pub struct Table(pub Run);

impl Table {
    pub fn new() -> Self {
        let source = Source::Imported { file: "times.csv".into(), notes: Vec::new() };
        let plan = Plan { source, series: vec![Series::named("times")], ..Plan::default() };
        Self(Run { header: Header::new(plan), blocks: Vec::new() })
    }

    pub fn exact(counts: &[u32], time: impl Fn(f64) -> f64) -> Self {
        Self::noisy(counts, time, 1, 0.0, 0)
    }

    pub fn noisy(
        counts: &[u32],
        time: impl Fn(f64) -> f64,
        repeats: usize,
        noise: f64,
        seed: u64,
    ) -> Self {
        let (mut table, mut random) = (Self::new(), ChaCha8Rng::seed_from_u64(seed));
        let mut error = || 1.0 + noise * Normal::standard().inverse_cdf(random.random());
        for &p in counts {
            let times: Vec<f64> = (0..repeats).map(|_| time(p.into()) * error()).collect();
            table.add(Team::of_threads(p), None, &times);
        }
        table
    }

    pub fn add(&mut self, team: Team, size: Option<u64>, times: &[f64]) -> &mut Block {
        let teams = &mut self.0.header.plan.teams;
        let index = teams.iter().position(|known| *known == team).unwrap_or_else(|| {
            teams.push(team);
            teams.len() - 1
        });
        let samples = times.iter().map(|&time| Sample::single(Side::Team, time)).collect();
        let cell = CellId { series: 0, team: index, size };
        self.0.blocks.push_mut(Block { cell, samples, ..Block::default() })
    }

    pub fn series(&mut self) -> &mut Series {
        &mut self.0.header.plan.series[0]
    }

    pub fn fit_with(&self, options: &Options) -> Fit {
        fit::fit(&self.0, options).unwrap().fits.remove(0)
    }

    /// With a forecast for 64 processors.
    pub fn fit(&self) -> Fit {
        self.fit_with(&Options { predict: vec![64.0], ..Options::default() })
    }
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, relative: f64) {
    assert!((value - expected).abs() <= relative * expected.abs(), "{value} is not {expected}");
}
