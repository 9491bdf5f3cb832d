use crate::{
    fit::basis_functions::{CHANGE_POINT_PENALTY, Form, MAX_CHANGE_POINTS, Model, log_spaced},
    laws::limited_parallelism::time,
};

pub const MODEL: Model = Model::new("limited-parallelism", |data| {
    let mut limits: Vec<f64> = log_spaced(data, MAX_CHANGE_POINTS as u32).map(f64::round).collect();
    limits.dedup();
    // One slow count is no plateau.
    limits.retain(|&limit| limit > data.min_count() && limit <= data.second_largest_count());
    let form = |limit: f64| {
        Form::new(&["parallel", "serial"], move |p| [0.0, 1.0].map(|f| time(f, limit, p)))
            .searching("limit", limit)
            .with_penalty(CHANGE_POINT_PENALTY / 2.0)
    };
    limits.into_iter().map(form).collect()
});
