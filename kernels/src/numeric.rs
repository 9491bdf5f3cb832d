//! What the numeric kernels share.

/// A kernel that counts flops and has a twin. The formulas are in the size `n`.
pub fn numeric(
    [name, about]: [&str; 2],
    work: &str,
    [split, shared]: [&str; 2],
    reuse: kernel::Reuse,
) -> kernel::Series {
    pub const VALID: &str = "built-in formulas parse";
    kernel::Series {
        about: Some(about.to_owned()),
        work_unit: Some("flop".to_owned()),
        work: Some(work.parse().expect(VALID)),
        footprint: Some(kernel::Footprint::new(split, shared, reuse).expect(VALID)),
        controls: vec![kernel::Variant::Twin],
        ..kernel::Series::named(name)
    }
}

/// Inputs are small whole numbers, so a right answer is exact.
pub fn expect_exact(what: std::fmt::Arguments, found: f64, expected: f64) -> Result<(), String> {
    if found == expected { Ok(()) } else { Err(format!("{what} is {found}, not {expected}")) }
}

/// The plain sum of products that the checks compare with.
pub fn scalar_dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}
