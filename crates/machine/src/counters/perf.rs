//! One thread's counters, through `perf_event_open`.

use std::{io, time::Duration};

use perf_event::{Builder, Group, events::Software};
use record::{Counter, Machine};

use super::{
    events::{self, Event, Events},
    trial::Source,
};
use crate::sys;

/// Events of one group. More might not fit the PMU beside the kernel's watchdog.
const GROUP_EVENTS: usize = 4;
const SOFTWARE_TYPE: u32 = 1;
const RAW_TYPE: u32 = 4;

/// On hybrid Intel CPUs each kind of core has its own PMU, which an event must name.
#[derive(Default)]
pub struct Pmu {
    hybrid_type: Option<u32>,
    pub efficiency_core: bool,
}

impl Pmu {
    pub fn of(cpu: u32) -> Self {
        let serving = |name: &str| {
            let file = |file| format!("/sys/bus/event_source/devices/{name}/{file}");
            sys::cpu_list(file("cpus")).contains(&cpu).then_some(())?;
            Some(Self {
                hybrid_type: sys::value(file("type")),
                efficiency_core: name == "cpu_atom",
            })
        };
        ["cpu_core", "cpu_atom"].into_iter().find_map(serving).unwrap_or_default()
    }

    pub fn builder<'a>(&self, event: Event) -> Builder<'a> {
        let mut builder = Builder::new(Software::DUMMY);
        let attributes = builder.attrs_mut();
        (attributes.type_, attributes.config) = match event {
            Event::Generic(_, SOFTWARE_TYPE, config) => (SOFTWARE_TYPE, config),
            Event::Generic(_, kind, config) => {
                (kind, config | u64::from(self.hybrid_type.unwrap_or(0)) << 32)
            }
            Event::Raw(config) => (self.hybrid_type.unwrap_or(RAW_TYPE), config),
        };
        builder
    }

    /// The events of those `counters` that this kind of core has.
    pub fn events(&self, machine: &Machine, counters: &[Counter]) -> Events {
        let mut events = events::for_machine(machine, self.efficiency_core);
        events.retain(|(counter, events)| counters.contains(counter) && !events.is_empty());
        events
    }
}

/// The machine's trusted counters in groups that can count at once, each with the cycles.
pub fn groups(machine: &Machine) -> Vec<Vec<Counter>> {
    let trusted = |counter| machine.counters.events.iter().any(|event| event.counter == counter);
    let first: Vec<Counter> =
        trusted(Counter::Cycles).then_some(Counter::Cycles).into_iter().collect();
    let (mut groups, mut room) = (Vec::<Vec<Counter>>::new(), 0);
    for (counter, events) in
        events::for_machine(machine, false).into_iter().skip(1).filter(|(c, _)| trusted(*c))
    {
        if events.len() > room {
            groups.push(first.clone());
            room = GROUP_EVENTS - first.len();
        }
        groups.last_mut().expect("one was pushed").push(counter);
        room -= events.len();
    }
    if groups.is_empty() && !first.is_empty() { vec![first] } else { groups }
}

/// Open counters of the calling thread, which count user code only.
pub struct Counting {
    group: Group,
    members: Vec<(Counter, Vec<perf_event::Counter>)>,
    /// Time enabled but not running, so far; a reset does not clear it.
    unscheduled: Duration,
}

impl Counting {
    /// Call it on a thread pinned to `cpu`. Counters that its kind of core lacks are left out.
    pub fn open(machine: &Machine, cpu: u32, counters: &[Counter]) -> io::Result<Self> {
        let pmu = Pmu::of(cpu);
        Self::of_events(&pmu, pmu.events(machine, counters))
    }

    fn of_events(pmu: &Pmu, events: Events) -> io::Result<Self> {
        let mut group = Group::new()?;
        let mut open = |event| group.add(&pmu.builder(event));
        let mut members = Vec::new();
        for (counter, events) in events {
            members.push((counter, events.into_iter().map(&mut open).collect::<io::Result<_>>()?));
        }
        Ok(Self { group, members, unscheduled: Duration::ZERO })
    }

    pub fn start(&mut self) -> io::Result<()> {
        self.group.reset()?;
        self.group.enable()
    }

    /// Fails if the group had to share the PMU, since scaled counts are guesses.
    pub fn stop(&mut self) -> io::Result<Vec<(Counter, u64)>> {
        self.group.disable()?;
        let counts = self.group.read()?;
        let [enabled, running] =
            [counts.time_enabled(), counts.time_running()].map(Option::unwrap_or_default);
        let unscheduled = enabled.saturating_sub(running);
        if unscheduled > std::mem::replace(&mut self.unscheduled, unscheduled) {
            return Err(io::Error::other("another program holds the PMU's counters"));
        }
        let sum = |events: &[perf_event::Counter]| events.iter().map(|event| counts[event]).sum();
        Ok(self.members.iter().map(|(counter, events)| (*counter, sum(events))).collect())
    }
}

pub struct Perf {
    pub cpu: u32,
}

impl Source for Perf {
    fn count(
        &mut self,
        counter: Counter,
        events: &[Event],
        known: &super::trial::KnownLoop,
    ) -> Result<u64, String> {
        let mut counting =
            Counting::of_events(&Pmu::of(self.cpu), vec![(counter, events.to_vec())])
                .map_err(reason)?;
        let mut run = known.prepare();
        counting.start().map_err(reason)?;
        run();
        Ok(counting.stop().map_err(reason)?[0].1)
    }
}

/// Why counting failed, with the remedy.
pub fn reason(error: io::Error) -> String {
    let paranoid = sys::value::<i32>("/proc/sys/kernel/perf_event_paranoid");
    match (error.raw_os_error(), paranoid) {
        (Some(libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP), _) => {
            "the system offers no PMU with these events, as is usual in a virtual machine"
                .to_owned()
        }
        (Some(libc::EACCES | libc::EPERM), Some(level @ 3..)) => {
            format!("kernel.perf_event_paranoid is {level}; set it to 2 with sysctl")
        }
        (Some(libc::EACCES | libc::EPERM | libc::ENOSYS), _) => {
            "a container's filter blocks perf_event_open; allow it, or add CAP_PERFMON".to_owned()
        }
        (Some(libc::EMFILE), _) => "too many files are open; raise `ulimit -n`".to_owned(),
        _ => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use record::{CounterSet, Event as Trusted};

    use super::*;

    #[test]
    fn no_group_needs_more_than_four_events() {
        let events =
            Counter::ALL.iter().map(|&counter| Trusted { counter, name: String::new() }).collect();
        let zen4 = Machine {
            vendor: "AuthenticAMD".into(),
            family: Some(0x19),
            model: Some(0x11),
            counters: CounterSet { events, ..CounterSet::default() },
            ..Machine::default()
        };
        use Counter::*;
        let expected = [
            vec![Cycles, Instructions, L1Misses],
            vec![Cycles, L2Misses],
            vec![Cycles, L3Misses, MemoryStalls],
        ];
        assert_eq!(groups(&zen4), expected);
        assert!(groups(&Machine::default()).is_empty());
    }

    /// The kernel counts page faults itself, so this runs the real calls without a PMU.
    #[test]
    fn a_group_counts_only_between_start_and_stop() {
        let page_faults = vec![(Counter::L1Misses, vec![Event::Generic("page-faults", 1, 2)])];
        let mut counting = match Counting::of_events(&Pmu::default(), page_faults) {
            Ok(counting) => counting,
            Err(error) => return record::lacks(&reason(error)),
        };
        for pages in [100, 50] {
            let mut map = memmap2::MmapMut::map_anon(pages << 16).unwrap();
            let _ = map.advise(memmap2::Advice::NoHugePage);
            counting.start().unwrap();
            map.iter_mut().step_by(1 << 16).for_each(|byte| *byte = 1);
            let counted = counting.stop().unwrap()[0].1 as usize;
            assert!((pages..pages + 10).contains(&counted), "{counted} faults for {pages} pages");
        }
    }
}
