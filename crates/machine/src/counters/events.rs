//! Which events stand for each counter. The codes are those of Linux perf's `pmu-events` tables.
//!
//! The generic cache events would not do: `cache-misses` is L3 misses on Intel and L2 misses on Zen.

use record::{Counter, Machine};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    /// perf's name, and its `type` and `config`.
    Generic(&'static str, u32, u64),
    /// An x86 event select register's value, or an Arm event's number.
    Raw(u64),
}

/// Each counter is the sum of its events.
pub type Events = Vec<(Counter, Vec<Event>)>;

const CYCLES: Event = Event::Generic("cycles", 0, 0);
const INSTRUCTIONS: Event = Event::Generic("instructions", 0, 1);
const L1_LOAD_MISSES: Event = Event::Generic("L1-dcache-load-misses", 3, 0x1_0000);
const LAST_LEVEL_LOAD_MISSES: Event = Event::Generic("LLC-load-misses", 3, 0x1_0002);

/// AMD keeps an event's bits above the eighth at bit 32.
const fn raw(event: u64, umask: u64, cmask: u64) -> Event {
    Event::Raw((event & 0xFF) | umask << 8 | cmask << 24 | (event >> 8) << 32)
}

impl Event {
    pub fn name(self) -> String {
        match self {
            Self::Generic(name, ..) => format!("{name}:u"),
            Self::Raw(config) => format!("r{config:x}:u"),
        }
    }
}

/// Whether software clocks stand in for the PMU, so that the path of the counts can be checked on a
/// machine without one.
pub fn stand_ins() -> bool {
    std::env::var_os("SUPERLIN_STAND_IN_COUNTERS").is_some()
}

/// As many events as Zen 4 has, which takes the most descriptors.
fn stand_in_events() -> Events {
    let clocks = [1, 1, 1, 3, 1, 1].map(|count| vec![Event::Generic("task-clock", 1, 1); count]);
    Counter::ALL.iter().copied().zip(clocks).collect()
}

pub fn for_machine(machine: &Machine, efficiency_core: bool) -> Events {
    let intel_l1 = || vec![raw(0x51, 0x01, 0)];
    let intel_l3 = || vec![raw(0x2E, 0x41, 0)];
    let zen_l1 = || vec![raw(0x44, 0xFF, 0)];
    let zen_l2 = || vec![raw(0x64, 0x09, 0), raw(0x71, 0xFF, 0), raw(0x72, 0xFF, 0)];
    let zen_stalls = || vec![raw(0xD6, 0xA2, 0)];
    let (family, model) = (machine.family.unwrap_or(0), machine.model.unwrap_or(0));
    let [l1, l2, l3, stalls] = match (machine.vendor.as_str(), family, model) {
        _ if stand_ins() => return stand_in_events(),
        // The E-cores of Alder Lake and Raptor Lake, where references to L3 stand for L2 misses
        ("GenuineIntel", 6, 0x97 | 0x9A | 0xB7 | 0xBA | 0xBF) if efficiency_core => {
            [vec![], vec![raw(0x2E, 0x4F, 0)], intel_l3(), vec![raw(0x34, 0x07, 0)]]
        }
        // Later E-cores, and Sierra Forest
        ("GenuineIntel", 6, _) if efficiency_core || model == 0xAF => {
            [vec![], vec![raw(0x2E, 0x4F, 0)], intel_l3(), vec![raw(0x34, 0x7F, 0)]]
        }
        // Skylake-SP, Ice Lake-SP, the Skylake clients up to Comet Lake, and Tiger Lake
        ("GenuineIntel", 6, 0x55 | 0x6A | 0x6C)
        | ("GenuineIntel", 6, 0x4E | 0x5E | 0x8E | 0x9E | 0xA5 | 0xA6 | 0x8C | 0x8D) => {
            [intel_l1(), vec![raw(0xF1, 0x1F, 0)], intel_l3(), vec![raw(0xA3, 0x14, 0x14)]]
        }
        // Sapphire, Emerald and Granite Rapids, and the P-cores up to Meteor Lake
        ("GenuineIntel", 6, 0x8F | 0xCF | 0xAD | 0xAE)
        | ("GenuineIntel", 6, 0x97 | 0x9A | 0xB7 | 0xBA | 0xBF | 0xAA | 0xAC | 0xB5) => {
            [intel_l1(), vec![raw(0x25, 0x1F, 0)], intel_l3(), vec![raw(0x47, 0x03, 0x03)]]
        }
        // The P-cores of Arrow Lake and Lunar Lake
        ("GenuineIntel", 6, 0xC5 | 0xC6 | 0xBD) => {
            [vec![raw(0x51, 0x04, 0)], vec![raw(0x25, 0x1F, 0)], intel_l3(), vec![]]
        }
        // Zen 1, whose L3 only a PMU of its own counts
        ("AuthenticAMD", 0x17, ..0x30) => [vec![raw(0x60, 0xC8, 0)], zen_l2(), vec![], vec![]],
        // Zen 2
        ("AuthenticAMD", 0x17, 0x30..) => [
            vec![raw(0x43, 0x5B, 0), raw(0x5A, 0x5B, 0)],
            zen_l2(),
            vec![raw(0x43, 0x48, 0)],
            vec![],
        ],
        // Zen 4
        ("AuthenticAMD", 0x19, 0x10..=0x1F | 0x60..) => {
            [zen_l1(), zen_l2(), vec![raw(0x44, 0x48, 0)], zen_stalls()]
        }
        // Zen 3
        ("AuthenticAMD", 0x19, _) => [zen_l1(), zen_l2(), vec![raw(0x44, 0x48, 0)], vec![]],
        // Zen 5 and Zen 6
        ("AuthenticAMD", 0x1A, _) => {
            [zen_l1(), vec![raw(0x165, 0xDE, 0)], vec![raw(0x165, 0x48, 0)], zen_stalls()]
        }
        // The architecture's common events, as on Neoverse: Graviton, Grace and Ampere
        ("Arm", ..) => [0x03, 0x17, 0x37, 0x4005].map(|event| vec![Event::Raw(event)]),
        _ => [vec![L1_LOAD_MISSES], vec![], vec![LAST_LEVEL_LOAD_MISSES], vec![]],
    };
    Counter::ALL
        .iter()
        .copied()
        .zip([vec![CYCLES], vec![INSTRUCTIONS], l1, l2, l3, stalls])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(vendor: &str, family: u32, model: u32, counter: Counter) -> Vec<String> {
        let machine = Machine {
            vendor: vendor.into(),
            family: Some(family),
            model: Some(model),
            ..Machine::default()
        };
        let (_, events) =
            for_machine(&machine, false).into_iter().find(|(other, _)| *other == counter).unwrap();
        events.into_iter().map(Event::name).collect()
    }

    #[test]
    fn no_current_server_falls_through_to_the_generic_events() {
        let intel = [0x55, 0x6A, 0x8F, 0xCF, 0xAD, 0xAF].map(|model| ("GenuineIntel", 6, model));
        let amd = [(0x17, 1), (0x17, 0x31), (0x19, 1), (0x19, 0x11), (0x1A, 2), (0x1A, 0x50)];
        for (vendor, family, model) in
            intel.into_iter().chain(amd.map(|(f, m)| ("AuthenticAMD", f, m)))
        {
            assert!(!names(vendor, family, model, Counter::L2Misses).is_empty(), "{model:x}");
        }
    }

    #[test]
    fn events_are_encoded_as_perf_takes_them() {
        assert_eq!(names("AuthenticAMD", 0x1A, 2, Counter::L2Misses), ["r10000de65:u"]);
        assert_eq!(names("GenuineIntel", 6, 0x6A, Counter::MemoryStalls), ["r140014a3:u"]);
        assert_eq!(names("AuthenticAMD", 0x19, 1, Counter::MemoryStalls), [""; 0]);
        assert_eq!(names("Arm", 0, 0, Counter::MemoryStalls), ["r4005:u"]);
        assert_eq!(names("", 0, 0, Counter::L3Misses), ["LLC-load-misses:u"]);
    }
}
