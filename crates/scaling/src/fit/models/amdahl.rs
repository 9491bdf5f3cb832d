use crate::{
    fit::basis_functions::{Form, Model},
    laws::amdahl::time,
};

pub const MODEL: Model = Model::new("amdahl", |_| vec![Form::new(&["parallel", "serial"], terms)]);

/// The times of a wholly parallel and of a wholly serial program.
pub fn terms(processors: f64) -> [f64; 2] {
    [time(0.0, processors), time(1.0, processors)]
}
