//! The scaling laws, each as plain functions and as a [`Law`] that can be evaluated by name.
//!
//! Throughout, p is the number of processors, f the serial fraction, S the speedup and E = S/p.

mod law;

pub use law::*;

pub mod amdahl;
pub mod communication;
pub mod e_amdahl;
pub mod e_gustafson;
pub mod granularity;
pub mod gustafson;
pub mod iso_memory;
pub mod iso_time;
pub mod isoefficiency;
pub mod karp_flatt;
pub mod limited_parallelism;
pub mod multiprogramming;
pub mod profile;
pub mod queues;
pub mod speedup;
pub mod two_levels;
pub mod usl;
pub mod weak_scaling;

pub const LAWS: &[Law] = &[
    speedup::LAW,
    amdahl::LAW,
    gustafson::LAW,
    weak_scaling::LAW,
    karp_flatt::LAW,
    limited_parallelism::LAW,
    profile::LAW,
    communication::LAW,
    granularity::LAW,
    isoefficiency::LAW,
    iso_time::LAW,
    iso_memory::LAW,
    e_amdahl::LAW,
    e_gustafson::LAW,
    queues::LAW,
    multiprogramming::LAW,
    usl::LAW,
];

pub fn find_by_name(name: &str) -> Option<&'static Law> {
    LAWS.iter().find(|law| law.name == name)
}
