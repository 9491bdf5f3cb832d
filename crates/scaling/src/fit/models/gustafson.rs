use crate::{
    fit::basis_functions::{CHANGE_POINT_PENALTY, Form, Model},
    laws::gustafson::speedup,
};

pub const MODEL: Model = Model::new("gustafson", |data| {
    let form = Form::new(&["parallel", "serial"], |p| [speedup(0.0, p), speedup(1.0, p)]);
    // It describes a growing problem; a fixed one follows it only by coincidence.
    vec![Form { gives_speed: true, ..form }.with_penalty(if data.weak {
        0.0
    } else {
        CHANGE_POINT_PENALTY
    })]
});
