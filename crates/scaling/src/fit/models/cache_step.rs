//! Amdahl's law where part of the parallel work, the cache misses, vanishes once each
//! processor's fraction of the data fits its cache: at one count, or gradually between two.

use super::amdahl;
use crate::{
    fit::{
        basis_functions::{
            CHANGE_POINT_PENALTY, Form, Model, downsample, list_change_points, log_spaced,
        },
        data::Data,
    },
    laws::usl,
};

/// Counts tried as the ends of a ramp, at most.
const MAX_KNOTS: usize = 12;
/// An S-shaped step is tried around this many counts, at each of these slopes against log p.
const MIDPOINT_COUNT: u32 = 64;
const STEEPNESSES: [f64; 5] = [2.0, 3.0, 4.0, 6.0, 10.0];
/// Misses fall with the total cache, or with its logarithm.
const SCALES: [fn(f64) -> f64; 2] = [|p| p, f64::ln];
/// The penalty that a gradual step's width adds, in place of a parameter.
const GRADUAL_PENALTY: f64 = 2.0;
const NAMES: &[&str] = &["parallel", "saved", "serial", "kappa"];

pub const MODEL: Model = Model {
    can_exceed_p: true,
    ..Model::new("cache-step", |data| {
        // Superlinear speedup is itself the reason to expect a step. Without it, a gradual one
        // would fit any loss that sets in late.
        match data.superlinear_at {
            Some(_) => [sharp(data), ramps(data), s_shaped(data)].into_iter().flatten().collect(),
            None => sharp(data)
                .into_iter()
                .map(|form| form.with_penalty(CHANGE_POINT_PENALTY))
                .collect(),
        }
    })
};

fn sharp(data: &Data) -> Vec<Form> {
    let mut forms = Vec::new();
    // One timing at the last count may be a false positive.
    let last = if data.pure_error.degrees_of_freedom > 0.0 {
        data.max_count()
    } else {
        data.second_largest_count()
    };
    for change_point in
        list_change_points(data).into_iter().filter(|&change_point| change_point <= last)
    {
        let step = |terms| {
            form(terms, move |p| f64::from(p < change_point)).searching("step_at", change_point)
        };
        forms.extend([step(data.rows.len().clamp(2, 3)), step(4).with_penalty(1.5)]);
    }
    forms
}

fn ramps(data: &Data) -> Vec<Form> {
    let (knots, mut forms) = (downsample(&data.counts, MAX_KNOTS), Vec::new());
    for (index, &from) in knots.iter().enumerate() {
        for &to in knots.iter().skip(index + 2) {
            for scale in SCALES {
                let remaining_fraction =
                    move |p| (scale(to) - scale(p)) / (scale(to) - scale(from));
                let form = gradual(move |p| remaining_fraction(p).clamp(0.0, 1.0));
                forms.push(form.with("step_from", from).searching("step_at", to));
            }
        }
    }
    forms
}

fn s_shaped(data: &Data) -> Vec<Form> {
    let mut forms = Vec::new();
    for middle in log_spaced(data, MIDPOINT_COUNT).skip(1) {
        for steepness in STEEPNESSES {
            for (scale, unit) in SCALES.into_iter().zip([middle, 1.0]) {
                let past = move |p| steepness * (scale(p) - scale(middle)) / unit;
                let form = gradual(move |p| 1.0 / (1.0 + past(p).exp()));
                forms.push(form.with("steepness", steepness).searching("step_at", middle));
            }
        }
    }
    forms
}

fn gradual(misses: impl Fn(f64) -> f64 + 'static) -> Form {
    form(3, misses).with_penalty(GRADUAL_PENALTY)
}

/// `misses` is the fraction of the misses that is left on p processors.
fn form(terms: usize, misses: impl Fn(f64) -> f64 + 'static) -> Form {
    let form = Form::new(&NAMES[..terms], move |p| {
        let [parallel, serial] = amdahl::terms(p);
        [parallel, parallel * misses(p), serial, usl::terms(p)[2]]
    });
    Form { needs_gain: true, ..form }
}
