//! Counters of the programs that the calling thread starts.

use std::io;

use record::{Counter, Machine};

use super::{events::Events, perf::Pmu};

/// Counts user code in every program started after it was opened, with its threads and children.
pub struct ChildCounting {
    members: Vec<(Counter, Vec<perf_event::Counter>)>,
    /// While a child has inherited all of its parent's events, the kernel may swap the two sets at
    /// a switch. The child's exec then starts the parent's, and later children count nothing.
    _not_inherited: perf_event::Group,
}

impl ChildCounting {
    /// `cpu` is one of those that the programs will run on.
    pub fn open(machine: &Machine, cpu: u32, counters: &[Counter]) -> io::Result<Self> {
        let pmu = Pmu::of(cpu);
        Self::of_events(&pmu, pmu.events(machine, counters))
    }

    fn of_events(pmu: &Pmu, events: Events) -> io::Result<Self> {
        // This thread never calls exec, so its own copy stays off.
        let open = |event| {
            let mut builder = pmu.builder(event);
            builder.inherit(true).enable_on_exec(true);
            builder.build()
        };
        let members = events.into_iter().map(|(counter, events)| {
            Ok((counter, events.into_iter().map(open).collect::<io::Result<_>>()?))
        });
        Ok(Self {
            members: members.collect::<io::Result<_>>()?,
            _not_inherited: perf_event::Group::new()?,
        })
    }

    /// Call it once the programs have ended. A counter that missed part of their time, on a shared
    /// PMU or another kind of core, is left out.
    pub fn finish(self) -> Vec<(Counter, u64)> {
        let whole = |mut event: perf_event::Counter| {
            let read = event.read_full().ok()?;
            let running = read.time_running().filter(|running| !running.is_zero())?;
            (Some(running) >= read.time_enabled()).then_some(read.count())
        };
        let sums = self.members.into_iter().filter_map(|(counter, events)| {
            Some((counter, events.into_iter().map(whole).sum::<Option<u64>>()?))
        });
        sums.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{super::events::Event, *};

    /// The kernel counts page faults itself, so this runs the real calls without a PMU.
    #[test]
    fn grandchildren_are_counted_and_the_caller_is_not() {
        let faults = |script: Option<&str>| {
            let events = vec![(Counter::L1Misses, vec![Event::Generic("page-faults", 1, 2)])];
            let counting = ChildCounting::of_events(&Pmu::default(), events).ok()?;
            std::hint::black_box(vec![1_u8; 1 << 24]);
            if let Some(script) = script {
                std::process::Command::new("sh").args(["-c", script]).status().unwrap();
            }
            Some(counting.finish())
        };
        let Some(none) = faults(None) else { return record::lacks("perf events") };
        assert_eq!(none, []);
        let [alone, with_children] = [":", "for i in 1 2 3 4 5 6 7 8; do sh -c :; done"]
            .map(|script| faults(Some(script)).unwrap()[0].1);
        assert!(alone > 10 && with_children > 4 * alone, "{alone} and {with_children} faults");
    }

    #[test]
    fn every_one_of_several_children_is_counted() {
        let faults = |copies| {
            let events = vec![(Counter::L1Misses, vec![Event::Generic("page-faults", 1, 2)])];
            let counting = ChildCounting::of_events(&Pmu::default(), events).ok()?;
            let children: Vec<_> =
                (0..copies).map(|_| std::process::Command::new("true").spawn()).collect();
            children.into_iter().for_each(|child| _ = child.unwrap().wait());
            Some(counting.finish()[0].1)
        };
        // On one CPU, every start switches between parent and child.
        crate::pin(crate::current_cpu().unwrap()).unwrap();
        let Some(one) = faults(1) else { return record::lacks("perf events") };
        for _ in 0..20 {
            let four = faults(4).unwrap();
            assert!(2 * four > 7 * one, "{one} faults in one child, and {four} in four");
        }
    }
}
