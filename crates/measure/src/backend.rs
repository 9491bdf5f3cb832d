//! The trait through which the sweep gets durations, counters and evidence of interference.

pub use machine::{CoreSpeed, Surroundings, ThreadDelays};
use record::{Block, Counter, PageNodes, Request, Sample, Side, SpeedRatios};

use crate::error::Error;

/// Something that can be sampled: kernels on this machine, a user's command, or a simulation.
pub trait Backend {
    /// A monotonic clock.
    fn get_elapsed_seconds(&self) -> f64;

    /// Whether a sample can hold many iterations. If not, it is one execution with no warm-up.
    fn can_iterate(&self) -> bool {
        true
    }

    /// Sets both sides up, lets `callback` sample them, checks the results and releases the data.
    fn run_block(
        &mut self,
        setup: &BlockSetup,
        callback: &mut BlockCallback,
    ) -> Result<BlockObservations, Error>;

    /// Receives the block as it is stored, with all evidence against it.
    fn on_block_recorded(&mut self, _setup: &BlockSetup, _block: &Block) {}

    fn sleep(&mut self, seconds: f64) {
        std::thread::sleep(std::time::Duration::from_secs_f64(seconds));
    }
}

/// Takes one sample of one side.
pub type Sampler<'a> = dyn FnMut(Side, IterationCounts) -> Result<ObservedSample, Error> + 'a;
/// Takes the samples of one block.
pub type BlockCallback<'a> = dyn FnMut(&mut Sampler) -> Result<(), Error> + 'a;

#[derive(Debug, Clone, Copy)]
pub struct BlockSetup {
    pub request: Request,
    /// The number of usable blocks that this variant of this cell already has.
    pub index: u64,
    /// Selects the physical pages.
    pub seed: u64,
    /// `None` where the team's CPUs are unknown.
    pub baseline_cpu: Option<u32>,
}

impl BlockSetup {
    /// The groups rotate every two blocks, so that each group sees both orders of the sides.
    pub fn select_counters<'a>(&self, groups: &'a [Vec<Counter>]) -> &'a [Counter] {
        let group_index = (self.index as usize / 2).checked_rem(groups.len());
        group_index.map_or(&[], |group_index| &groups[group_index])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IterationCounts {
    pub warmup: u64,
    pub timed: u64,
    /// The problem instance of the first timed iteration. Later ones count up from it.
    pub first_instance: u64,
}

/// A sample with the readings that were taken around it.
#[derive(Debug, Clone, Default)]
pub struct ObservedSample {
    pub sample: Sample,
    pub delays: Vec<ThreadDelays>,
    /// The speed of each thread's core just before and just after the sample.
    pub core_speeds: Vec<[CoreSpeed; 2]>,
}

/// Readings that apply to a whole block.
#[derive(Debug, Clone, Default)]
pub struct BlockObservations {
    pub background_load: Surroundings,
    pub page_nodes: Option<PageNodes>,
    /// From a backend that cannot read the cores' speeds around its samples.
    pub speed_ratios: Option<SpeedRatios>,
}
