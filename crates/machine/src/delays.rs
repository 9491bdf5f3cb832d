//! Time that one thread lost during a sample, and to what.

use std::{fs::File, os::unix::fs::FileExt, sync::LazyLock, time::Instant};

use nix::{
    sys::resource::{Usage, UsageWho},
    time::ClockId,
};
use procfs::{CurrentSI, KernelStats};

use crate::{
    affinity::current_cpu,
    neighbours::{cpu_clock, usage},
};

/// The most that a timer interrupt takes in a virtual machine; it comes up to once a millisecond.
const TICK_SECONDS: f64 = 20e-6;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ThreadDelays {
    /// Runnable, but waiting for its CPU after being switched out.
    pub waited_seconds: f64,
    /// The hypervisor had the CPU.
    pub stolen_seconds: f64,
    /// In interrupt handlers, on the kernels that keep those out of a thread's time.
    pub interrupt_seconds: f64,
    pub off_its_cpu: bool,
}

/// What this kernel keeps out of a thread's CPU time.
#[derive(Clone, Copy)]
struct Accounting {
    steal: bool,
    interrupts: bool,
}

static ACCOUNTING: LazyLock<Accounting> = LazyLock::new(|| {
    let total = KernelStats::current().map(|stats| stats.total);
    total.map_or(Accounting { steal: true, interrupts: true }, |total| Accounting {
        steal: total.steal > Some(0),
        interrupts: total.irq > Some(0),
    })
});

impl Accounting {
    /// The part of `lost` seconds, out of `wall`, that interrupts explain.
    fn in_interrupts(self, lost: f64, wall: f64) -> f64 {
        match (self.steal, self.interrupts) {
            (false, true) => lost,
            (true, true) => lost.min(TICK_SECONDS * (wall / 1e-3).ceil()),
            (_, false) => 0.0,
        }
    }
}

/// The calling thread's accounts at the start of a sample.
pub struct ThreadWatch {
    accounting: Accounting,
    started: Instant,
    cpu_seconds: f64,
    waited_seconds: Option<f64>,
    usage: Usage,
}

impl ThreadWatch {
    pub fn start() -> Self {
        Self {
            accounting: *ACCOUNTING,
            waited_seconds: run_queue_seconds(),
            usage: usage(UsageWho::RUSAGE_THREAD),
            cpu_seconds: cpu_clock(ClockId::CLOCK_THREAD_CPUTIME_ID),
            started: Instant::now(),
        }
    }

    /// Call it on the thread that started the watch.
    pub fn finish(&self, cpu: u32) -> ThreadDelays {
        let wall = self.started.elapsed().as_secs_f64();
        let ran = cpu_clock(ClockId::CLOCK_THREAD_CPUTIME_ID) - self.cpu_seconds;
        let usage = usage(UsageWho::RUSAGE_THREAD);
        let slept = usage.voluntary_context_switches() > self.usage.voluntary_context_switches();
        let preempted =
            usage.involuntary_context_switches() > self.usage.involuntary_context_switches();
        let lost = if slept { 0.0 } else { (wall - ran).max(0.0) };
        let waited_seconds = match run_queue_seconds().zip(self.waited_seconds) {
            // A thread that slept also waits while its idle CPU wakes up, which is no disturbance.
            _ if !preempted => 0.0,
            Some((now, before)) => now - before,
            None => lost,
        };
        let rest = (lost - waited_seconds).max(0.0);
        let interrupt_seconds = self.accounting.in_interrupts(rest, wall);
        ThreadDelays {
            waited_seconds,
            stolen_seconds: rest - interrupt_seconds,
            interrupt_seconds,
            off_its_cpu: current_cpu() != Some(cpu),
        }
    }
}

fn run_queue_seconds() -> Option<f64> {
    thread_local! {
        static SCHEDSTAT: Option<File> = File::open("/proc/thread-self/schedstat").ok();
    }
    let mut text = [0; 96];
    let length = SCHEDSTAT.with(|file| file.as_ref()?.read_at(&mut text, 0).ok())?;
    Some(str::from_utf8(&text[..length]).ok()?.split(' ').nth(1)?.parse::<f64>().ok()? * 1e-9)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_stolen_on_bare_metal_and_a_tick_is_not_in_a_guest() {
        let stolen = |steal, interrupts, lost: f64| {
            lost - Accounting { steal, interrupts }.in_interrupts(lost, 250e-6)
        };
        assert_eq!([stolen(false, true, 1e-4), stolen(true, true, 9e-6)], [0.0; 2]);
        assert!(stolen(true, true, 1e-4) > 5e-5 && stolen(true, false, 9e-6) == 9e-6);
    }
}
