//! The laws as models to fit.

mod amdahl;
mod cache_step;
mod communication;
mod gustafson;
mod limited_parallelism;
mod slowdown;
mod two_levels;
mod usl;
mod weak_scaling;

use super::basis_functions::Model;

pub const MODELS: &[Model] = &[
    amdahl::MODEL,
    gustafson::MODEL,
    usl::MODEL,
    communication::MODEL,
    weak_scaling::MODEL,
    limited_parallelism::MODEL,
    cache_step::MODEL,
    slowdown::MODEL,
    two_levels::E_AMDAHL,
    two_levels::E_GUSTAFSON,
];
