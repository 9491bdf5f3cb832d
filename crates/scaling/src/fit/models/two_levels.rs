//! E-Amdahl and E-Gustafson for ranks x threads, by least squares.

use crate::{
    fit::{
        basis_functions::{CHANGE_POINT_PENALTY, Derived, Form, Model},
        results::Split,
    },
    laws::{e_amdahl, e_gustafson, two_levels},
};

const NAMES: &[&str] = &["parallel", "ranks_only", "serial", "latency_per_doubling"];

const FRACTIONS: &[Derived] = &[
    Derived {
        name: "ranks_parallel",
        value: |c| (c[0] + c[1]) / (c[0] + c[1] + c[2]),
        range: (0.0, 1.0),
    },
    Derived { name: "threads_parallel", value: |c| c[0] / (c[0] + c[1]), range: (0.0, 1.0) },
];

pub const E_AMDAHL: Model = Model {
    derived: FRACTIONS,
    algorithm_1: Some(two_levels::e_amdahl),
    ..Model::new("e-amdahl", |data| {
        // Without a cost of ranks, ranks always beat threads.
        let terms = |split: Split| {
            let [both, ranks, serial] = corners(e_amdahl::speedup, split).map(f64::recip);
            [both, ranks, serial, split.ranks.log2()]
        };
        let forms =
            [Form::nested(&NAMES[..3], terms), Form::nested(NAMES, terms).with_penalty(1.0)];
        forms.into_iter().filter(|_| data.nested).collect()
    })
};

pub const E_GUSTAFSON: Model = Model {
    derived: FRACTIONS,
    algorithm_1: Some(two_levels::e_gustafson),
    ..Model::new("e-gustafson", |data| {
        let form = Form::nested(&NAMES[..3], |split| corners(e_gustafson::speedup, split));
        let form = Form { gives_speed: true, ..form }.with_penalty(if data.weak {
            0.0
        } else {
            CHANGE_POINT_PENALTY
        });
        data.nested.then_some(form).into_iter().collect()
    })
};

/// The speedups of programs that are parallel at both levels, over ranks only, and not at all.
fn corners(law: fn(&[(f64, f64)]) -> f64, split: Split) -> [f64; 3] {
    [(1.0, 1.0), (1.0, 0.0), (0.0, 0.0)]
        .map(|(outer, inner)| law(&[(outer, split.ranks), (inner, split.threads)]))
}
