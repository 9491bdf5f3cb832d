//! A machine whose true speedup is known, behind the same [`measure::Backend`] as the real one, so that
//! tests drive the real sweep, planner and analysis. It shares no code with the predictor.

mod backend;
mod hierarchy;
mod noise;
mod simulation;
mod truth;

use std::sync::atomic::AtomicBool;

use analysis::Findings;
pub use hierarchy::cache_bound;
pub use noise::Noise;
use planner::{Goal, Planner};
use record::{Block, Run};
pub use simulation::{Fault, RECORDED_CONTENTION, Simulation, VcpuPlacement};
pub use truth::{Case, Truth};

pub const TWO_CORES: &str = "l3:1(size=32MiB) l2:2(size=1MiB) l1:1(size=48KiB) core:1 pu:1";
pub const TWO_SOCKETS: &str =
    "pack:2 numa:1 l3:1(size=16MiB) l2:2(size=1MiB) l1:1(size=32KiB) core:1 pu:1";
pub const MANY_CORES: &str =
    "pack:2 numa:1 l3:8(size=32MiB) l2:8(size=1MiB) l1:1(size=32KiB) core:1 pu:1";

impl Simulation {
    /// Continues from `blocks`.
    pub fn resume(&self, seed: u64, mut blocks: Vec<Block>) -> Run {
        let mut header = self.header.clone();
        header.plan.seed = seed;
        let sweep = measure::Sweep {
            plan: &header.plan,
            topology: self.topology(),
            backend: &mut backend::SimulatedBackend::new(self, seed),
            stop: &AtomicBool::new(false),
            setup_seconds: 0.0,
        };
        let mut planner = Planner::new(&header, Goal::WithinBudget);
        sweep
            .run(
                &mut blocks,
                |blocks, seconds| planner.get_next_action(blocks, seconds),
                |_| Ok(()),
            )
            .expect("a simulation cannot fail");
        Run { header, blocks }
    }

    pub fn run(&self, seed: u64) -> Run {
        self.resume(seed, Vec::new())
    }

    pub fn findings(&self, seed: u64) -> Findings {
        analysis::analyse(&self.run(seed))
    }
}
