//! Finds interference in what the operating system reports. A duration is never evidence.

use record::{Disturbance, PageNodes};

use crate::backend::{BlockObservations, ObservedSample};

/// The fraction of a sample that a thread may spend off its CPU.
const MAX_DELAY_FRACTION: f64 = 0.02;
/// Timer ticks are part of any program's time, so interrupts have a higher limit.
const MAX_INTERRUPT_FRACTION: f64 = 0.15;
/// The time between reading the wall clock and the thread's CPU clock, which is no delay.
const CLOCK_READ_SECONDS: f64 = 2e-6;
/// The background load that is tolerated, in CPUs: a constant and a part for each monitored CPU.
/// A desktop stays below it, and the samples that its load does delay are discarded one by one.
const MAX_BACKGROUND_CPUS: f64 = 0.15;
const MAX_BACKGROUND_PER_CPU: f64 = 0.05;
/// The fraction of a side's pages that may lie on another NUMA node than their thread.
const MAX_REMOTE_PAGE_FRACTION: f64 = 0.1;

/// Every iteration ends at a barrier, so a delay of any one thread delays the whole team.
pub fn detect_sample_interference(observed: &ObservedSample) -> Option<Disturbance> {
    let exceeds = |seconds: f64, fraction: f64| {
        seconds > fraction * observed.sample.seconds + CLOCK_READ_SECONDS
    };
    observed.delays.iter().find_map(|delays| {
        if delays.off_its_cpu {
            Some(Disturbance::Migrated)
        } else if exceeds(delays.waited_seconds, MAX_DELAY_FRACTION) {
            Some(Disturbance::Preempted)
        } else if exceeds(delays.stolen_seconds, MAX_DELAY_FRACTION) {
            Some(Disturbance::Stolen)
        } else if exceeds(delays.interrupt_seconds, MAX_INTERRUPT_FRACTION) {
            Some(Disturbance::Interrupts)
        } else {
            None
        }
    })
}

pub fn detect_block_interference(observations: &BlockObservations) -> Option<Disturbance> {
    let load = observations.background_load;
    if load.throttled {
        Some(Disturbance::Throttled)
    } else if load.other_cpus > MAX_BACKGROUND_CPUS + MAX_BACKGROUND_PER_CPU * load.cpus as f64 {
        Some(Disturbance::Neighbour)
    } else if observations.page_nodes.as_ref().is_some_and(has_remote_pages) {
        Some(Disturbance::RemotePages)
    } else {
        None
    }
}

fn has_remote_pages(pages: &PageNodes) -> bool {
    [&pages.baseline, &pages.team].into_iter().zip(pages.remote).any(|(by_node, remote_count)| {
        let page_count: u32 = by_node.values().sum();
        f64::from(remote_count) > MAX_REMOTE_PAGE_FRACTION * f64::from(page_count)
    })
}
