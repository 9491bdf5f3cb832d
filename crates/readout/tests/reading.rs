use record::{Several, TimeUnit};
use superlin_readout::{Figures, Measurement, NoFigure, ParseFailure, Quantity, Reader};

const SECONDS: Quantity = Quantity::Time(TimeUnit::Seconds);

fn read(pattern: &str, quantity: Quantity, text: &str) -> Result<Measurement, ParseFailure> {
    let reader = Reader::new(pattern, quantity).unwrap();
    reader.figures(text.as_bytes()).next().unwrap().map_err(|cause| cause.fault)
}

fn one(quantity: Quantity, text: &str, aggregation: Option<Several>) -> Result<f64, NoFigure> {
    let mut figures = Figures::default();
    figures.extend(Reader::new(r"t=(\S+)", quantity).unwrap().figures(text.as_bytes()));
    figures.one(quantity, aggregation, &[2]).map(|measurement| measurement.value)
}

#[track_caller]
fn assert_close(value: f64, expected: f64, case: &str) {
    assert!((value / expected - 1.0).abs() < 1e-12, "{case}: {value} is not {expected}");
}

#[test]
fn usual_spellings_agree_wherever_the_group_ends() {
    let spellings = [
        "90",
        "90.0\r",
        "90000ms",
        "90000 ms",
        "9.0D+01",
        "9.E1",
        "90 seconds.",
        "1.5 min",
        "1m30s",
        "1 min 30 s",
        "1:30",
        "1:30min",
        "0-00:01:30",
        "0:01:30.0",
        "90 [s]",
        "9e7 µs",
        "90 s/step",
        "90 min 80 max 95",
        "90 h=0.1",
        "90 on rank 1",
        "90, 7",
        "90 s 12 ms",
        "90\nms",
        "90\x1b[0m",
    ];
    for spelling in spellings {
        for pattern in [r"t=([^\s\x1b]+)", r"t=([0-9.]+)"] {
            let measurement = read(pattern, SECONDS, &format!("t={spelling}"));
            assert_close(measurement.expect(spelling).value, 90.0, spelling);
        }
    }
    for (spelling, value) in [("0,500", 0.5), ("1,234.5", 1234.5), ("1.234,5", 1234.5), (".5", 0.5)]
    {
        assert_close(read(r"(\S+)", SECONDS, spelling).unwrap().value, value, spelling);
    }
    assert_eq!(read(r"(\d+),", SECONDS, "12,5").unwrap().value, 12.0);
}

#[test]
fn a_printed_unit_beats_the_given_one() {
    let milliseconds = Quantity::Time(TimeUnit::Milliseconds);
    for text in ["0.8", "800 us", "0.0008 s"] {
        assert_close(read(r"(\S+)", milliseconds, text).unwrap().value, 8e-4, text);
    }
}

#[test]
fn minutes_and_hours_may_be_the_default_unit() {
    for (unit, seconds) in [("min", 90.0), ("h", 5400.0)] {
        let quantity = Quantity::Time(unit.parse().unwrap());
        assert_close(read(r"(\S+)", quantity, "1.5").unwrap().value, seconds, unit);
    }
}

#[test]
fn what_is_no_time_is_refused() {
    let cases = [
        (
            ParseFailure::NoNumber,
            vec!["nan", "inf", "-1", "1,234", "1e999", "1.2.3", "50%", ".", "é"],
        ),
        (ParseFailure::UnknownUnit, vec!["3apples"]),
        (ParseFailure::IsRate, vec!["3 MB/s", "12 ns/day", "4GFLOPS", "9 it/s"]),
    ];
    for (fault, texts) in cases {
        texts
            .iter()
            .for_each(|text| assert_eq!(read(r"(\S+)", SECONDS, text), Err(fault), "{text}"));
    }
    assert_eq!(read(r"(\S+)", Quantity::Rate, "2 s/it"), Err(ParseFailure::IsTime));
}

#[test]
fn a_rate_loses_its_prefix_and_keeps_its_unit() {
    let cases = [
        ("900 MB/s", 9e8, Some("B/s")),
        ("2GiB/s", 2.0 * 1024_f64.powi(3), Some("B/s")),
        ("1.5 TFLOPS", 1.5e12, Some("FLOPS")),
        ("3 Tokens/s", 3.0, Some("Tokens/s")),
        ("12 ns/day", 12.0, Some("ns/day")),
        ("2 M", 2e6, None),
        ("7", 7.0, None),
    ];
    for (text, value, unit) in cases {
        let measurement = read(r"(\S+)", Quantity::Rate, text).unwrap();
        assert_eq!((measurement.value, measurement.unit.as_deref()), (value, unit), "{text}");
    }
}

#[test]
fn the_resolution_is_that_of_the_last_digit() {
    let cases =
        [("0.003", 1e-3), ("0.020000", 1e-6), ("12 ms", 1e-3), ("1.5e-3", 1e-4), ("2m3.5s", 0.1)];
    for (text, resolution) in cases {
        assert_close(read(r"(\S+)", SECONDS, text).unwrap().resolution, resolution, text);
    }
}

#[test]
fn a_count_is_only_its_group_and_knows_its_place() {
    let measurement = read(r"run-(\d+)", Quantity::Count, "logs/run-4.8.log").unwrap();
    assert_eq!((measurement.value, measurement.at), (4.0, 9..10));
    assert_eq!(one(Quantity::Count, "t=4 t=4 t=4", None), Ok(4.0));
    assert_eq!(one(Quantity::Count, "t=4 t=8", None), Err(NoFigure::Ambiguous(2)));
}

#[test]
fn several_matches_need_a_choice_unless_each_worker_has_one() {
    assert_eq!(one(SECONDS, "t=1\nt=3\n", None), Ok(3.0));
    assert_eq!(one(Quantity::Rate, "t=1\nt=3\n", None), Err(NoFigure::Ambiguous(2)));
    let steps = "t=2\nt=6\nt=1\n";
    assert_eq!(one(SECONDS, steps, None), Err(NoFigure::Ambiguous(3)));
    let choices = [Several::Sum, Several::Mean, Several::Slowest, Several::First, Several::Last];
    assert_eq!(choices.map(|how| one(SECONDS, steps, Some(how)).unwrap()), [9., 3., 6., 2., 1.]);
    assert_eq!(one(Quantity::Rate, steps, Some(Several::Slowest)), Ok(1.0));
}

#[test]
fn no_figure_has_a_reason() {
    assert_eq!(one(SECONDS, "done", None), Err(NoFigure::NoMatch));
    assert_eq!(one(SECONDS, "t=0.00", None), Err(NoFigure::Zero));
    assert_eq!(
        one(Quantity::Rate, "t=1B/s t=1B/min", Some(Several::Sum)),
        Err(NoFigure::MixedUnits)
    );
    assert!(matches!(one(SECONDS, "t=x t=1", None), Err(NoFigure::Unreadable(_))));
}
