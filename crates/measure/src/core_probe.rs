//! Reads the cores' speeds, and reduces them to the ratios that a block stores.

use std::time::Instant;

use machine::CoreSpeed;
use record::{Machine, Origin, SpeedRatios};

use crate::{barrier::Barrier, error::Error, thread_pool::PinnedThreadPool};

/// The turbo frequency follows the number of busy cores within about this time.
const TURBO_RESPONSE_SECONDS: f64 = 0.003;

/// Two readings on all cores of `pool` at once, after they were busy for `busy_seconds`.
pub fn measure_core_speeds(
    pool: &PinnedThreadPool,
    busy_seconds: f64,
) -> Result<Vec<[CoreSpeed; 2]>, Error> {
    let barrier = Barrier::new(pool.cpus().len(), 0);
    pool.run_on_each(|thread| {
        let start = Instant::now();
        while start.elapsed().as_secs_f64() < busy_seconds {
            CoreSpeed::chain_seconds();
        }
        barrier.get_handle(thread).wait();
        [CoreSpeed::now(), CoreSpeed::now()]
    })
}

/// The same at the frequency that the cores of `pool` have under load.
pub fn measure_loaded_speeds(pool: &PinnedThreadPool) -> Result<Vec<[CoreSpeed; 2]>, Error> {
    measure_core_speeds(pool, TURBO_RESPONSE_SECONDS)
}

/// On an emulator the probe loops time the emulator, so they are not recorded.
pub fn has_real_cores(machine: &Machine) -> bool {
    machine.origin != Origin::Emulated
}

/// Whether other work can run on a core of `machine`. A hypervisor hides the sibling threads.
pub fn may_have_smt_siblings(machine: &Machine) -> bool {
    let has_sibling = |cpu: &record::Cpu| machine::threads_of_core(cpu.id).len() > 1;
    has_real_cores(machine)
        && (machine.virtual_machine || machine.topology.cpus.iter().any(has_sibling))
}

/// The value of [`record::Sample::smt_probe`] for these readings.
pub fn to_smt_probe(core_speeds: &[[CoreSpeed; 2]]) -> Vec<[f64; 2]> {
    let to_ratio = |speed: CoreSpeed| round_ratio(speed.wide_seconds / speed.chain_seconds);
    let ratios = core_speeds.iter().map(|speeds| speeds.map(to_ratio));
    // A coarse clock can read zero, and JSON has no infinity.
    let all_normal = ratios.clone().flatten().all(f64::is_normal);
    if all_normal { ratios.collect() } else { Vec::new() }
}

/// `None` if either side has no readings.
pub fn compute_speed_ratios(baseline: &[CoreSpeed], team: &[CoreSpeed]) -> Option<SpeedRatios> {
    let compute_ratio = |get_seconds: fn(&CoreSpeed) -> f64| {
        let [baseline, team] = [baseline, team]
            .map(|side| side.iter().map(get_seconds).sum::<f64>() / side.len() as f64);
        round_ratio(baseline / team)
    };
    let clock = compute_ratio(|speed| speed.chain_seconds);
    let issue = compute_ratio(|speed| speed.wide_seconds);
    (clock.is_normal() && issue.is_normal()).then_some(SpeedRatios { clock, issue })
}

/// Three decimals exceed the probe's precision, and keep the block log small.
fn round_ratio(ratio: f64) -> f64 {
    (1000.0 * ratio).round() / 1000.0
}
