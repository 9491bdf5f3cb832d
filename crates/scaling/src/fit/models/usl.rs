use crate::{
    fit::basis_functions::{Derived, Form, Model},
    laws::usl,
};

pub const MODEL: Model = Model {
    can_exceed_p: true,
    derived: &[
        Derived {
            name: "peak_at",
            value: |c| usl::peak(c[1] / c[0], c[2] / c[0]).unwrap_or(f64::NAN),
            range: (0.0, f64::MAX),
        },
        Derived {
            name: "superlinear_to",
            value: |c| usl::superlinear_to(c[1] / c[0], c[2] / c[0]).unwrap_or(f64::NAN),
            range: (1.0, f64::MAX),
        },
    ],
    ..Model::new("usl", |data| {
        let form = || Form::new(&["parallel", "sigma", "kappa"], usl::terms);
        let signed = Form { signed: Some(1), needs_gain: true, ..form() };
        if data.superlinear_at.is_some() { vec![signed] } else { vec![form(), signed] }
    })
};
