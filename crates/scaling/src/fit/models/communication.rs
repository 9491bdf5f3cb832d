//! The communication law at the exponents of usual patterns. Timings cannot fix free exponents.

use crate::{
    fit::{
        basis_functions::{Form, Model},
        warnings::Note,
    },
    laws::communication::terms,
};

/// Halos of plates and of cubes.
const BANDWIDTH_EXPONENTS: [f64; 2] = [-1.0 / 2.0, -2.0 / 3.0];
/// With their penalties: a tree (0 stands for log2 p), meshes, and one to all.
const LATENCY_EXPONENTS: [(f64, f64); 3] = [(0.0, 0.0), (0.5, 0.5), (1.0, 0.5)];

pub const MODEL: Model = Model::new("communication", |data| {
    let mut forms = Vec::new();
    let mut add = |form: Form| {
        let note = form.names.contains(&"serial").then_some(Note::FixedLatency);
        forms.push(Form { note, ..form }.with_penalty(0.5));
    };
    for (a, penalty) in LATENCY_EXPONENTS {
        // One processor sends no messages.
        let growth = move |p: f64| if a == 0.0 { p.log2() } else { terms(a, 0.0, p)[2] - 1.0 };
        let named = |names: [&'static [&'static str]; 2]| names[usize::from(a == 0.0)];
        let shaped = |form: Form| {
            if a == 0.0 { form } else { form.with("latency_exponent", a) }.with_penalty(penalty)
        };
        let alone = named([&["parallel", "latency"], &["parallel", "latency_per_doubling"]]);
        if data.weak {
            add(shaped(Form::new(alone, move |p| [1.0 / p, growth(p) / p])));
            continue;
        }
        let sum = move |b: f64| {
            move |p: f64| {
                let [work, serial, _, bandwidth] = terms(a, b, p);
                [work, growth(p), serial, bandwidth]
            }
        };
        let all = named([
            &["parallel", "latency", "serial", "bandwidth"],
            &["parallel", "latency_per_doubling", "serial", "bandwidth"],
        ]);
        add(shaped(Form::new(alone, sum(0.0)).with_penalty(1.0)));
        add(shaped(Form::new(&all[..3], sum(0.0))));
        let b = BANDWIDTH_EXPONENTS[0];
        add(shaped(Form::new(all, sum(b)).with("bandwidth_exponent", b)));
    }
    for b in BANDWIDTH_EXPONENTS {
        let form = if data.weak {
            // Each processor's halo is fixed, but the fraction of them with all neighbours grows.
            Form::new(&["parallel", "bandwidth"], move |p| {
                [1.0 / p, (1.0 - terms(0.0, b, p)[3]) / p]
            })
        } else {
            Form::new(&["parallel", "bandwidth", "serial"], move |p| {
                let [work, serial, _, bandwidth] = terms(0.0, b, p);
                [work, bandwidth, serial]
            })
        };
        add(form.with("bandwidth_exponent", b));
    }
    forms
});
