//! Which cores are of one kind.
//!
//! hwloc makes a kind of every highest frequency, which splits like cores, and has no kinds before
//! 2.4. So they are told apart here, from the same sources that it reads.

use std::collections::BTreeMap;

use record::Topology;

use crate::sys;

/// Favoured cores are a few percent faster than the next, and another design is at least this much.
const DESIGN_GAP: f64 = 1.15;

/// What the system says of one CPU.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rating {
    pub intel_atom: bool,
    /// The scheduler's capacity and the highest frequency; 0 where unknown.
    pub speeds: [u64; 2],
}

pub type Ratings = BTreeMap<u32, Rating>;

pub fn of_host(topology: &Topology) -> Ratings {
    let atoms = sys::cpu_list("/sys/bus/event_source/devices/cpu_atom/cpus");
    let rating = |id: u32| {
        let speeds =
            ["cpu_capacity", "cpufreq/cpuinfo_max_freq"].map(|f| sys::of_cpu(id, f).unwrap_or(0));
        (id, Rating { intel_atom: atoms.contains(&id), speeds })
    };
    topology.cpus.iter().map(|cpu| rating(cpu.id)).collect()
}

/// From the `cpukind` elements of hwloc's XML.
pub fn of_xml(document: &roxmltree::Document) -> Ratings {
    let mut ratings = Ratings::new();
    for kind in document.descendants().filter(|node| node.has_tag_name("cpukind")) {
        let info = |name| {
            kind.children().find(|info| info.attribute("name") == Some(name))?.attribute("value")
        };
        let rating = Rating {
            intel_atom: info("CoreType") == Some("IntelAtom"),
            speeds: ["LinuxCapacity", "FrequencyMaxMHz"]
                .map(|name| info(name).and_then(|value| value.parse().ok()).unwrap_or(0)),
        };
        // Words of 32 bits, the highest first; an empty one is zero.
        for (at, word) in (0..).zip(kind.attribute("cpuset").unwrap_or("").rsplit(',')) {
            let word = u32::from_str_radix(word.trim_start_matches("0x"), 16).unwrap_or(0);
            let bits = (0..32).filter(|bit| word >> bit & 1 == 1);
            ratings.extend(bits.map(|bit| (32 * at + bit, rating)));
        }
    }
    ratings
}

/// Numbers the kinds from the fastest. A new one starts with another type or size of L1, or after
/// a gap in speed.
pub fn assign(topology: &mut Topology, ratings: &Ratings) {
    let rating = |id: u32| ratings.get(&id).copied().unwrap_or_default();
    // A speed that only some CPUs report ranks nothing.
    let known = [0, 1].map(|at| topology.cpus.iter().all(|cpu| rating(cpu.id).speeds[at] > 0));
    let first_level = topology.caches.iter().filter(|cache| cache.level == 1);
    let l1_bytes: BTreeMap<u32, u64> =
        first_level.flat_map(|cache| cache.cpus.iter().map(|&id| (id, cache.bytes))).collect();
    let key = |id: u32| {
        let speeds = [0, 1].map(|at| if known[at] { rating(id).speeds[at] } else { 1 });
        (!rating(id).intel_atom, speeds, l1_bytes.get(&id).copied())
    };
    let mut fastest_first: Vec<_> = topology.cpus.iter_mut().map(|c| (key(c.id), c)).collect();
    fastest_first.sort_by_key(|(key, _)| std::cmp::Reverse(*key));
    let kinds = fastest_first.chunk_by_mut(|(a, _), (b, _)| {
        let close = a.1.iter().zip(b.1).all(|(a, b)| (*a as f64) < DESIGN_GAP * b as f64);
        a.0 == b.0 && close && a.2.zip(b.2).is_none_or(|(a, b)| a == b)
    });
    for (kind, cpus) in (0..).zip(kinds) {
        cpus.iter_mut().for_each(|(_, cpu)| cpu.kind = kind);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(cpukinds: &[(&str, &str, &str)]) -> Vec<u32> {
        let element = |(cpus, name, value): &(&str, &str, &str)| {
            format!(r#"<cpukind cpuset="{cpus}"><info name="{name}" value="{value}"/></cpukind>"#)
        };
        let xml =
            format!("<topology>{}</topology>", String::from_iter(cpukinds.iter().map(element)));
        let mut topology = crate::synthetic("l1:6(size=32KiB) core:1 pu:1").unwrap();
        assign(&mut topology, &of_xml(&roxmltree::Document::parse(&xml).unwrap()));
        topology.cpus.iter().map(|cpu| cpu.kind).collect()
    }

    #[test]
    fn favoured_cores_are_no_kind_of_their_own_however_far_the_steps_reach() {
        let steps = [("0x7", "4400"), ("0x8", "4750"), ("0x10", "5100"), ("0x20", "5500")];
        assert_eq!(kinds(&steps.map(|(cpus, mhz)| (cpus, "FrequencyMaxMHz", mhz))), [0; 6]);
    }

    #[test]
    fn other_designs_are_told_apart_by_type_frequency_or_capacity() {
        for (name, slow, fast) in [
            ("CoreType", "IntelAtom", "IntelCore"),
            ("FrequencyMaxMHz", "3300", "5100"),
            ("LinuxCapacity", "446", "1024"),
        ] {
            assert_eq!(kinds(&[("0x0f", name, slow), (",0x30", name, fast)]), [1, 1, 1, 1, 0, 0]);
        }
        assert_eq!(kinds(&[("0x1", "FrequencyMaxMHz", "800")]), [0; 6]);
    }
}
