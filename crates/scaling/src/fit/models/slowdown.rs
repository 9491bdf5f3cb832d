//! Amdahl's law with a cost that sets in at some count, as when a job leaves its socket or
//! node, or runs out of cores.

use super::amdahl;
use crate::fit::basis_functions::{CHANGE_POINT_PENALTY, Form, Model, list_change_points};

/// The cost is slower work, a fixed time, or a time for each processor.
const EXPONENTS: [i32; 3] = [0, -1, 1];

pub const MODEL: Model = Model::new("slowdown-step", |data| {
    let form = |change_point: f64, exponent: i32| {
        let terms = move |p: f64| {
            let [parallel, serial] = amdahl::terms(p);
            [parallel, serial, if p < change_point { 0.0 } else { p.powi(exponent) }]
        };
        Form::new(&["parallel", "serial", "added"], terms)
            .searching("step_at", change_point)
            .with("added_exponent", exponent.into())
            .with_penalty(CHANGE_POINT_PENALTY + 1.0)
    };
    // The last count alone cannot show how the cost grows.
    let shown = list_change_points(data)
        .into_iter()
        .filter(|&change_point| change_point <= data.second_largest_count());
    shown.flat_map(|change_point| EXPONENTS.map(|exponent| form(change_point, exponent))).collect()
});
