//! Hardware counters that mean the same on every vendor, each tried before it is believed.

mod children;
mod events;
mod perf;
pub mod sampler;
mod trial;

use record::{AbsentCounters, CounterSet, Machine};
use trial::Trial;

pub use children::ChildCounting;
pub use perf::{Counting, groups, reason};

use crate::{Error, limits};

/// For the run folder, the terminal and the files of /proc.
const OTHER_DESCRIPTORS: usize = 64;

/// Tries each counter on one of the fastest cores.
pub fn discover(machine: &Machine) -> Result<CounterSet, Error> {
    let mut cpus = machine.topology.cpus.clone();
    cpus.sort_by_key(|cpu| cpu.kind);
    let Some(cpu) = cpus.first().map(|cpu| cpu.id) else { return Ok(CounterSet::default()) };
    let try_all = || {
        crate::pin(cpu)?;
        let events = events::for_machine(machine, perf::Pmu::of(cpu).efficiency_core);
        let (topology, stand_ins) = (&machine.topology, events::stand_ins());
        let most_bytes = limits::free_bytes()? / 2;
        Ok(Trial { topology, cpu, most_bytes, stand_ins }.of_all(&events, &mut perf::Perf { cpu }))
    };
    // On a thread of its own, since the caller must stay unpinned.
    std::thread::scope(|scope| {
        let trial =
            std::thread::Builder::new().spawn_scoped(scope, try_all).map_err(Error::Thread)?;
        trial.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Lets `workers` threads each keep their counters open. Where the hard limit on open files is too
/// low for that, the last counters become absent.
pub fn make_room(machine: &mut Machine, workers: usize) {
    let needed = |machine: &Machine| {
        let events = |counters: &Vec<_>| perf::Pmu::default().events(machine, counters);
        // Each group has a leader besides its events, and each thread watches its run queue.
        let of_group = |group| 1 + events(group).iter().map(|(_, sum)| sum.len()).sum::<usize>();
        let of_thread = 1 + groups(machine).iter().map(of_group).sum::<usize>();
        (workers * of_thread + OTHER_DESCRIPTORS) as u64
    };
    let wanted = needed(machine);
    let (allowed, mut counters) = (limits::allow_descriptors(wanted), Vec::new());
    while needed(machine) > allowed
        && let Some(event) = machine.counters.events.pop()
    {
        counters.insert(0, event.counter);
    }
    if !counters.is_empty() {
        let reason = format!("{workers} threads need {wanted} open files; raise `ulimit -Hn`");
        machine.counters.absent.push(AbsentCounters { counters, reason });
    }
}
