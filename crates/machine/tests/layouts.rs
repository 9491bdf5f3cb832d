use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use record::{Layout, Topology};
use superlin_machine::{Layouts, synthetic};

const TWO_SOCKETS: &str =
    "pack:2 numa:1 l3:2(size=16MiB) l2:4(size=1MiB) l1:1(size=32KiB) core:1 pu:2";

/// Packages, NUMA nodes, L3s and L2s that `cpus` use.
fn used(topology: &Topology, cpus: &[u32]) -> [usize; 4] {
    let records = || cpus.iter().map(|&id| topology.cpu(id).unwrap());
    [
        records().map(|cpu| cpu.package).collect::<BTreeSet<_>>().len(),
        records().map(|cpu| cpu.node).collect::<BTreeSet<_>>().len(),
        topology.caches_of(3, cpus).count(),
        topology.caches_of(2, cpus).count(),
    ]
}

/// For each of the same four: the pairs of `cpus` that share one.
fn crowding(topology: &Topology, cpus: &[u32]) -> [usize; 4] {
    let pairs = || cpus.iter().flat_map(|a| cpus.iter().map(|b| used(topology, &[*a, *b])));
    [0, 1, 2, 3].map(|rank| pairs().filter(|used| used[rank] == 1).count())
}

#[test]
fn a_two_socket_server() {
    let topology = synthetic(TWO_SOCKETS).unwrap();
    let layouts = Layouts::new(&topology);
    assert_eq!(layouts.cpus(Layout::Tight, 4).unwrap(), [0, 2, 4, 6]);
    assert_eq!(layouts.cpus(Layout::Loose, 4).unwrap(), [0, 8, 16, 24]);
    assert_eq!(layouts.cpus(Layout::Loose, 8).unwrap(), [0, 2, 8, 10, 16, 18, 24, 26]);
    assert_eq!(layouts.cpus(Layout::Smt, 3).unwrap(), [0, 1, 2]);
    assert!(layouts.cpus(Layout::Tight, 17).is_err() && layouts.cpus(Layout::Mixed, 2).is_err());
    let teams = layouts.teams(&[Layout::Tight, Layout::Loose], None).unwrap();
    assert_eq!(teams.iter().map(|team| team.threads).collect::<Vec<_>>(), [2, 2, 4, 4, 8, 8, 16]);
    assert_eq!(teams[6].coincides, [Layout::Loose]);
}

#[test]
fn layouts_match_a_search_of_all_subsets_when_cores_are_offline() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(5);
    let shapes = [
        "pack:3 numa:1 l3:2(size=8MiB) l2:1(size=1MiB) core:2 pu:1",
        "pack:2 l3:1(size=8MiB) numa:2 l2:3(size=1MiB) core:1 pu:1",
    ];
    for shape in shapes.iter().cycle().take(30) {
        let offline: Vec<u32> = (0..12).filter(|_| random.random_bool(0.3)).collect();
        let topology = synthetic(shape).unwrap().without(&offline);
        let layouts = Layouts::new(&topology);
        let subset = |bits: u32| -> Vec<u32> {
            topology
                .cpus
                .iter()
                .enumerate()
                .filter(|(at, _)| bits >> at & 1 == 1)
                .map(|(_, cpu)| cpu.id)
                .collect()
        };
        for p in 1..=topology.cpus.len() as u32 {
            let all = || {
                (0..1_u32 << topology.cpus.len()).filter(|bits| bits.count_ones() == p).map(subset)
            };
            let tight = all().min_by_key(|cpus| (used(&topology, cpus), cpus.clone()));
            let loose = all().min_by_key(|cpus| {
                (std::cmp::Reverse(used(&topology, cpus)), crowding(&topology, cpus), cpus.clone())
            });
            assert_eq!(layouts.cpus(Layout::Tight, p).ok(), tight);
            assert_eq!(layouts.cpus(Layout::Loose, p).ok(), loose);
        }
    }
}

#[test]
fn slow_cores_are_used_only_by_the_mixed_layout() {
    let mut topology = synthetic("l3:1(size=24MiB) l2:6(size=1MiB) core:1 pu:1").unwrap();
    topology.cpus[..4].iter_mut().for_each(|cpu| cpu.kind = 1);
    let layouts = Layouts::new(&topology);
    assert_eq!(layouts.cpus(Layout::Tight, 2).unwrap(), [4, 5]);
    assert_eq!(layouts.get_max_threads(Layout::Loose), 2);
    assert_eq!(layouts.cpus(Layout::Mixed, 3).unwrap(), [0, 4, 5]);
    assert_eq!(layouts.teams(&[Layout::Tight, Layout::Mixed], Some(&[2])).unwrap().len(), 2);
    let lone_prime_core = topology.without(&[5]);
    assert_eq!(Layouts::new(&lone_prime_core).cpus(Layout::Tight, 4).unwrap(), [0, 1, 2, 3]);
}

#[test]
fn one_cpu_has_no_team_and_four_hundred_have_all() {
    let one = synthetic("core:1 pu:1").unwrap();
    assert!(Layouts::new(&one).teams(&[Layout::Tight], None).unwrap().is_empty());
    let large = synthetic("pack:2 numa:5 l3:5(size=32MiB) l2:8(size=1MiB) core:1 pu:1").unwrap();
    let layouts = Layouts::new(&large);
    assert_eq!(used(&large, &layouts.cpus(Layout::Loose, 64).unwrap()), [2, 10, 50, 64]);
    assert_eq!(used(&large, &layouts.cpus(Layout::Tight, 64).unwrap()), [1, 2, 8, 64]);
    assert_eq!(layouts.cpus(Layout::Tight, 400).unwrap().len(), 400);
}

#[test]
fn every_thread_count_up_to_the_cpu_count_has_a_layout() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    for _ in 0..100 {
        let offline: Vec<u32> = (0..12).filter(|_| random.random_bool(0.3)).collect();
        let mut topology = synthetic("pack:2 core:3 pu:2").unwrap().without(&offline);
        let kinds = [(); 6].map(|()| random.random_range(0..3));
        topology.cpus.iter_mut().for_each(|cpu| cpu.kind = kinds[cpu.id as usize / 2]);
        let layouts = Layouts::new(&topology);
        let cpu_count = topology.cpus.len() as u32;
        for threads in 1..=cpu_count {
            let layout = layouts.select_layouts(&[Layout::Tight], threads).unwrap()[0];
            let cpus = BTreeSet::from_iter(layouts.cpus(layout, threads).unwrap());
            let cores = BTreeSet::from_iter(cpus.iter().map(|&id| topology.cpu(id).unwrap().core));
            assert_eq!(cpus.len(), threads as usize);
            let needs_siblings = threads as usize > layouts.count_cores();
            assert_eq!(
                (cores.len() < cpus.len(), layout == Layout::Smt),
                (needs_siblings, needs_siblings)
            );
        }
        assert!(layouts.select_layouts(&[Layout::Tight], cpu_count + 1).is_err());
    }
}
