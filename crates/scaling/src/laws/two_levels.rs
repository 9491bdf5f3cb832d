//! Algorithm 1 of Tang et al. (2012): the parallel fractions of ranks and of threads.

/// Solutions closer than this in both fractions belong together.
const CLUSTER_RADIUS: f64 = 0.05;
/// Clustering takes the fourth power of the runs, so more than these are thinned evenly.
const MAX_RUNS: usize = 64;
/// Lets a fraction of exactly 0 or 1 survive rounding.
const ROUNDING: f64 = 1e-9;

#[derive(Debug, Clone, Copy)]
pub struct Observation {
    pub ranks: f64,
    pub threads: f64,
    pub speedup: f64,
}

/// E-Amdahl's fractions; none if no pair of runs has a solution within [0, 1].
pub fn e_amdahl(runs: &[Observation]) -> Option<[f64; 2]> {
    estimate(runs, f64::recip)
}

/// The same for E-Gustafson.
pub fn e_gustafson(runs: &[Observation]) -> Option<[f64; 2]> {
    estimate(runs, |value| value)
}

/// Both laws read g(S) - 1 = F1 (g(r) - 1) + F1 F2 (g(r t) - g(r)), each with its own g.
fn estimate(runs: &[Observation], g: fn(f64) -> f64) -> Option<[f64; 2]> {
    let equations: Vec<[f64; 3]> = runs
        .iter()
        .step_by(runs.len().div_ceil(MAX_RUNS).max(1))
        .map(|run| {
            [g(run.ranks) - 1.0, g(run.ranks * run.threads) - g(run.ranks), g(run.speedup) - 1.0]
        })
        .collect();
    let mut solutions = Vec::new();
    for (index, [a, b, c]) in equations.iter().enumerate() {
        for [d, e, f] in &equations[..index] {
            let determinant = a * e - b * d;
            let outer = (c * e - b * f) / determinant;
            let pair = [outer, (a * f - c * d) / determinant / outer];
            let valid = |fraction: &f64| (-ROUNDING..=1.0 + ROUNDING).contains(fraction);
            if determinant.abs() > ROUNDING && pair.iter().all(valid) {
                solutions.push(pair);
            }
        }
    }
    let near = |centre: [f64; 2]| {
        solutions.iter().filter(move |other| {
            (0..2).all(|level| (other[level] - centre[level]).abs() < CLUSTER_RADIUS)
        })
    };
    let centre = *solutions.iter().max_by_key(|&&centre| near(centre).count())?;
    let members = near(centre).count() as f64;
    Some([0, 1].map(|level| near(centre).map(|pair| pair[level]).sum::<f64>() / members))
}
