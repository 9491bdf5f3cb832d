//! Tries each counter on loops whose counts are known. Under some hypervisors counters open and
//! read 0, and a wrong event code counts something else.

use std::ops::RangeInclusive;

use record::{AbsentCounters, Counter, CounterSet, Topology};

use super::events::{Event, Events};
use crate::Chase;

const LOADS: u64 = 50_000;
/// Fits any L1.
const SMALL_BYTES: u64 = 8 << 10;

/// Dependent loads scattered over `bytes`.
pub struct KnownLoop {
    pub bytes: u64,
}

impl KnownLoop {
    /// Set-up is left until a counter has opened, since it can take a tenth of a second.
    pub fn prepare(&self) -> impl FnMut() + use<> {
        let mut chase = Chase::over(self.bytes);
        chase.follow(LOADS);
        move || chase.follow(LOADS)
    }
}

pub trait Source {
    /// The sum of `events` over the loop, or why they cannot be counted.
    fn count(
        &mut self,
        counter: Counter,
        events: &[Event],
        known: &KnownLoop,
    ) -> Result<u64, String>;
}

pub struct Trial<'a> {
    pub topology: &'a Topology,
    pub cpu: u32,
    /// The largest loop that memory allows.
    pub most_bytes: u64,
    /// The events are software clocks, which need only count.
    pub stand_ins: bool,
}

impl Trial<'_> {
    pub fn of_all(&self, events: &Events, source: &mut dyn Source) -> CounterSet {
        let mut set = CounterSet { stand_ins: self.stand_ins, ..CounterSet::default() };
        for (counter, events) in events {
            // Without cycles there is no PMU, and its one reason holds for all.
            let no_pmu = set.absent.first().filter(|absent| absent.counters[0] == Counter::Cycles);
            let outcome = match no_pmu {
                Some(absent) => Err(absent.reason.clone()),
                None if events.is_empty() => Err("no event is known for it on this CPU".to_owned()),
                None => self.of_one(*counter, events, source),
            };
            match outcome {
                Ok(()) => {
                    let name =
                        events.iter().map(|event| event.name()).collect::<Vec<_>>().join("+");
                    set.events.push(record::Event { counter: *counter, name });
                }
                Err(reason) => match set.absent.iter_mut().find(|absent| absent.reason == reason) {
                    Some(absent) => absent.counters.push(*counter),
                    None => set.absent.push(AbsentCounters { counters: vec![*counter], reason }),
                },
            }
        }
        set
    }

    fn of_one(
        &self,
        counter: Counter,
        events: &[Event],
        source: &mut dyn Source,
    ) -> Result<(), String> {
        let Self { topology, cpu, .. } = *self;
        let mut expect = |bytes, per_load: RangeInclusive<f64>| {
            if bytes > self.most_bytes {
                let bytes = record::units::bytes(bytes as f64);
                return Err(format!("its trial needs {bytes}, over half of the free memory"));
            }
            let counted =
                source.count(counter, events, &KnownLoop { bytes })? as f64 / LOADS as f64;
            let (low, high, bytes) =
                (per_load.start(), per_load.end(), record::units::bytes(bytes as f64));
            let failure = format!(
                "it counted {counted:.2} per load over {bytes}, where {low} to {high} is right"
            );
            if per_load.contains(&counted) { Ok(()) } else { Err(failure) }
        };
        let capacity = |level| match topology.capacity(level, &[cpu]) {
            0 => Err(format!("the machine lists no L{level} to try it on")),
            bytes => Ok(bytes),
        };
        // A miss counter must stay quiet within its level and count beyond it. Page walks add misses.
        let (quiet, loud) = (0.0..=0.2, 0.6..=8.0);
        match counter {
            _ if self.stand_ins => expect(SMALL_BYTES, 0.1..=f64::MAX),
            Counter::Cycles => expect(SMALL_BYTES, 3.0..=200.0),
            Counter::Instructions => expect(SMALL_BYTES, 1.0..=200.0),
            Counter::L1Misses => expect(SMALL_BYTES, quiet).and(expect(8 * capacity(1)?, loud)),
            Counter::L2Misses => {
                expect(capacity(2)? / 4, quiet).and(expect(8 * capacity(2)?, loud))
            }
            Counter::L3Misses => {
                let in_l3 = (2 * capacity(2)?).min(capacity(3)? / 2);
                expect(in_l3, 0.0..=0.4).and(expect(6 * topology.total_capacity(&[cpu]), loud))
            }
            Counter::MemoryStalls => {
                expect(8 * capacity(2)?, 15.0..=5000.0).and(expect(SMALL_BYTES, 0.0..=10.0))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A PMU that counts what the function gives per load for a counter and a buffer's bytes.
    struct Fake<F>(F);

    impl<F: Fn(Counter, u64) -> Result<f64, String>> Source for Fake<F> {
        fn count(
            &mut self,
            counter: Counter,
            _: &[Event],
            known: &KnownLoop,
        ) -> Result<u64, String> {
            Ok((self.0(counter, known.bytes)? * LOADS as f64) as u64)
        }
    }

    fn honest(counter: Counter, bytes: u64) -> Result<f64, String> {
        let beyond = |capacity: u64| f64::from(bytes > capacity);
        Ok(match counter {
            Counter::Cycles | Counter::Instructions => 5.0,
            Counter::L1Misses => beyond(32 << 10),
            Counter::L2Misses => beyond(1 << 20),
            Counter::L3Misses => beyond(32 << 20),
            Counter::MemoryStalls => 40.0 * beyond(1 << 20),
        })
    }

    fn tried(pmu: impl Fn(Counter, u64) -> Result<f64, String>) -> CounterSet {
        tried_within(u64::MAX, pmu)
    }

    fn tried_within(
        most_bytes: u64,
        pmu: impl Fn(Counter, u64) -> Result<f64, String>,
    ) -> CounterSet {
        let topology =
            crate::synthetic("l3:1(size=32MiB) l2:2(size=1MiB) l1:1(size=32KiB) core:1 pu:1")
                .unwrap();
        let events = Counter::ALL.iter().map(|&counter| (counter, vec![Event::Raw(1)])).collect();
        Trial { topology: &topology, cpu: 0, most_bytes, stand_ins: false }
            .of_all(&events, &mut Fake(pmu))
    }

    #[test]
    fn no_loop_takes_more_memory_than_is_allowed() {
        let set = tried_within(64 << 20, |counter, bytes| {
            assert!(bytes <= 64 << 20);
            honest(counter, bytes)
        });
        assert_eq!((set.events.len(), &set.absent[0].counters[..]), (5, &[Counter::L3Misses][..]));
    }

    #[test]
    fn honest_counters_are_all_trusted() {
        assert_eq!(tried(honest).events.len(), Counter::ALL.len());
    }

    #[test]
    fn a_missing_or_silent_pmu_gives_one_reason() {
        for set in [tried(|_, _| Err("no PMU".into())), tried(|_, _| Ok(0.0))] {
            assert!(set.events.is_empty());
            assert_eq!(
                set.absent.iter().map(|absent| absent.counters.len()).collect::<Vec<_>>(),
                [6]
            );
        }
    }

    #[test]
    fn an_l3_counter_that_counts_l2_misses_is_refused() {
        let set = tried(|counter, bytes| {
            honest(if counter == Counter::L3Misses { Counter::L2Misses } else { counter }, bytes)
        });
        assert_eq!(set.absent.len(), 1);
        assert_eq!(set.absent[0].counters, [Counter::L3Misses]);
    }
}
