//! T = f + (1-f) p^(a-1): the parallel work grows as p^a. On a fixed problem, that is work
//! which parallel execution adds.

use crate::{
    fit::basis_functions::{Form, Model},
    laws::weak_scaling::time,
};

pub const MODEL: Model = Model::new("weak-scaling", |data| {
    let weak = data.weak;
    // The two terms coincide at a = 1, and a = 0 on a fixed problem is Amdahl's law.
    let hundredths = if weak { 0..=250 } else { 1..=99 };
    let forms = hundredths.flat_map(|hundredths| {
        let exponent = f64::from(hundredths) / 100.0;
        let terms = move |p: f64| {
            [0.0, 1.0].map(|serial| time(serial, exponent, p) / if weak { p } else { 1.0 })
        };
        [
            Form::new(&["parallel", "serial"], terms),
            Form::new(&["parallel"], terms).with_penalty(1.0),
        ]
        .map(|form| form.searching("exponent", exponent).with_penalty(0.5))
    });
    forms.collect()
});
