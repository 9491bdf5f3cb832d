//! Known values of every law.

use superlin_scaling::laws::{
    self, Domain, LAWS, LawError, Results, Undefined,
    two_levels::{self, Observation},
};

/// Evaluates a law with parameters written as `serial=0.05 parallel=0.9,0.5`.
fn evaluate(law: &str, parameters: &str, counts: &[f64]) -> Result<Results, LawError> {
    let given = parameters.split_whitespace().map(|pair| {
        let (name, values) = pair.split_once('=').unwrap();
        (name.to_owned(), values.split(',').map(|value| value.parse().unwrap()).collect())
    });
    laws::find_by_name(law).unwrap().evaluate(&given.collect(), counts)
}

const NESTED: &str = "parallel=0.9771,0.5822";
const PHASES: &str = "degrees=1,4,8 durations=2,3,1";
const PLATE: &str = "work=64 serial-time=1 messages=4 latency=0.5 bytes=80 bandwidth=10";
const SUMMING: &str = "efficiency=0.8 overhead=2";

/// The law, its parameters, the processors, a result, and its value to the digits given.
const KNOWN: &[(&str, &str, &[f64], &str, &str)] = &[
    ("speedup", "baseline=10 time=2", &[8.0], "speedup", "5.000"),
    ("speedup", "baseline=10 time=2", &[8.0], "overhead", "6.000"),
    ("speedup", "baseline=64 time=20", &[4.0], "overhead", "16.000"),
    ("speedup", "baseline=10 time=20 scale=8", &[8.0], "efficiency", "0.500"),
    ("amdahl", "serial=0.05", &[64.0], "speedup", "15.4217"),
    ("amdahl", "serial=0.05", &[64.0], "limit", "20.000"),
    ("gustafson", "serial=0.05", &[64.0], "speedup", "60.850"),
    ("weak-scaling", "serial=0.05 exponent=0.5", &[64.0], "speedup", "45.3333"),
    ("weak-scaling", "serial=0.05 exponent=0.5", &[64.0], "parallel_work_speedup", "47.4074"),
    ("weak-scaling", "serial=0.05 exponent=0", &[64.0], "speedup", "15.4217"),
    ("weak-scaling", "serial=0.05 exponent=1", &[64.0], "speedup", "60.850"),
    ("karp-flatt", "speedup=4.71", &[8.0], "serial", "0.09979"),
    ("karp-flatt", "speedup=3.5", &[2.0], "serial", "-0.42857"),
    ("karp-flatt", "speedup=0.58875 scale=8", &[8.0], "serial", "0.09979"),
    ("limited-parallelism", "serial=0.2 limit=4", &[2.0], "speedup", "1.6667"),
    ("limited-parallelism", "serial=0.2 limit=4", &[64.0], "speedup", "2.5000"),
    ("profile", PHASES, &[4.0], "mean_parallelism", "3.6667"),
    ("profile", PHASES, &[4.0], "speedup", "3.1429"),
    ("profile", PHASES, &[2.0], "bound", "1.8333"),
    ("profile", PHASES, &[64.0], "bound", "3.6667"),
    ("communication", PLATE, &[16.0], "time", "9.000"),
    ("communication", "work=64 serial-time=3 bytes=8", &[16.0], "time", "9.000"),
    ("granularity", "tasks=100 run=50 cost=1", &[2.0], "break_even_run", "50.000"),
    ("granularity", "tasks=100 run=50 cost=1", &[2.0], "speedup", "1.0000"),
    ("granularity", "tasks=100 run=100 cost=1", &[2.0], "time", "7500.0"),
    ("isoefficiency", SUMMING, &[4.0], "work", "64.000"),
    ("isoefficiency", SUMMING, &[8.0], "work", "192.000"),
    ("isoefficiency", SUMMING, &[16.0], "work", "512.000"),
    ("iso-time", "size=100 work-exponent=3", &[8.0], "size", "200.000"),
    ("iso-memory", "size=100 memory-exponent=2 work-exponent=3", &[16.0], "size", "400.000"),
    ("iso-memory", "size=100 memory-exponent=2 work-exponent=3", &[16.0], "time_ratio", "4.000"),
    ("e-amdahl", NESTED, &[8.0, 1.0], "speedup", "6.895"),
    ("e-amdahl", NESTED, &[4.0, 2.0], "speedup", "5.100"),
    ("e-amdahl", NESTED, &[2.0, 4.0], "speedup", "3.354"),
    ("e-amdahl", NESTED, &[1.0, 8.0], "speedup", "1.991"),
    ("e-amdahl", "parallel=0.95,1,1", &[4.0, 4.0, 4.0], "speedup", "15.4217"),
    ("e-gustafson", NESTED, &[4.0, 2.0], "speedup", "6.2068"),
    ("e-gustafson", "parallel=0.5,0.5,0.5", &[2.0, 2.0, 2.0], "speedup", "2.5000"),
    ("queues", "arrivals=0.8", &[4.0], "separate", "5.00000"),
    ("queues", "arrivals=0.8", &[4.0], "shared", "1.74554"),
    ("queues", "arrivals=0.8", &[4.0], "faster", "1.25000"),
    ("queues", "arrivals=0.8", &[4.0], "jobs_separate", "16.000"),
    ("queues", "arrivals=0.8", &[100_000.0], "shared", "1.00000"),
    ("multiprogramming", "efficiency=1.1", &[8.0], "one_job", "8.800"),
    ("multiprogramming", "efficiency=1.1", &[8.0], "side_by_side", "8.000"),
    ("multiprogramming", "efficiency=0.9 slowdown=1.25", &[8.0], "side_by_side", "6.400"),
    ("multiprogramming", "efficiency=1 mix-cores=3 mix-efficiency=0.9", &[8.0], "mix", "5.400"),
    ("usl", "sigma=0.0277285 kappa=0.00010437", &[1.0], "peak_at", "96.52"),
    ("usl", "sigma=-0.02 kappa=0.001", &[20.0], "superlinear_to", "20.000"),
    ("usl", "sigma=-0.02 kappa=0.001", &[20.0], "efficiency", "1.0000"),
];

#[test]
fn every_law_gives_its_known_values() {
    for &(law, parameters, counts, result, expected) in KNOWN {
        let results = evaluate(law, parameters, counts).unwrap();
        let value = results.iter().find(|(name, _)| *name == result).unwrap().1;
        let digits = expected.split_once('.').unwrap().1.len();
        assert_eq!(format!("{value:.digits$}"), expected, "{law} {parameters} {result}");
        for plotted in laws::find_by_name(law).unwrap().plotted {
            assert!(results.iter().any(|(name, _)| name == plotted), "{law} lacks {plotted}");
        }
    }
    for law in LAWS {
        assert!(KNOWN.iter().any(|known| known.0 == law.name), "{} has no known value", law.name);
    }
}

#[test]
fn values_outside_a_law_are_refused_with_the_reason() {
    let outside = |name, value, domain| LawError::Outside { name, value, domain };
    let undefined = |processors, reason| LawError::Undefined { processors, reason };
    for (law, parameters, counts, error) in [
        ("amdahl", "serial=5", &[4.0][..], outside("serial", 5.0, Domain::Fraction)),
        ("amdahl", "", &[4.0], LawError::Missing("serial")),
        ("amdahl", "serial=0.1", &[0.0], outside("threads", 0.0, Domain::Processors)),
        ("usl", "sigma=-0.1", &[64.0], undefined(64.0, Undefined::NoPositiveTime)),
        ("queues", "arrivals=1", &[4.0], undefined(4.0, Undefined::Overloaded)),
        ("karp-flatt", "speedup=1", &[1.0], undefined(1.0, Undefined::OneProcessor)),
        ("e-amdahl", "parallel=0.9", &[2.0, 2.0], undefined(4.0, Undefined::TooManyLevels)),
    ] {
        assert_eq!(evaluate(law, parameters, counts), Err(error));
    }
    assert!(matches!(evaluate("amdahl", "serial=NaN", &[4.0]), Err(LawError::Outside { .. })));
}

fn grid(law: fn(&[(f64, f64)]) -> f64, [outer, inner]: [f64; 2]) -> Vec<Observation> {
    let counts = [1.0, 2.0, 4.0, 8.0];
    let run = |ranks, threads| Observation {
        ranks,
        threads,
        speedup: law(&[(outer, ranks), (inner, threads)]),
    };
    counts.iter().flat_map(|&ranks| counts.map(|threads| run(ranks, threads))).collect()
}

#[test]
fn algorithm_1_recovers_the_fractions_despite_an_outlier() {
    for truth in [[0.9790, 0.7263], [0.9892, 0.8161]] {
        let off = |found: [f64; 2]| (found[0] - truth[0]).abs().max((found[1] - truth[1]).abs());
        let scaled = grid(laws::e_gustafson::speedup, truth);
        assert!(off(two_levels::e_gustafson(&scaled).unwrap()) < 1e-9);
        let mut runs = grid(laws::e_amdahl::speedup, truth);
        assert!(off(two_levels::e_amdahl(&runs).unwrap()) < 1e-9);
        runs[6].speedup *= 0.5;
        assert!(off(two_levels::e_amdahl(&runs).unwrap()) < 0.005);
    }
}
