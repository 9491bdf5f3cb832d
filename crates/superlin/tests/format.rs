//! Run folders of every released format must open whole. Never record these fixtures again.

use std::path::Path;

use analysis::{Cause, Label};
use record::Run;
use serde_json::Value;

/// Whether everything in `stored` is also in `read`, which may have gained fields.
fn keeps(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (Value::Object(read), Value::Object(stored)) => {
            stored.iter().all(|(key, stored)| read.get(key).is_some_and(|read| keeps(read, stored)))
        }
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len() && read.iter().zip(stored).all(|(a, b)| keeps(a, b))
        }
        _ => read == stored,
    }
}

fn open_whole(name: &str) -> Run {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name);
    let run = Run::open(&folder).unwrap();
    let text = |file| std::fs::read_to_string(folder.join(file)).unwrap();
    let blocks = text("blocks.jsonl").lines().map(|line| line.parse::<Value>().unwrap()).collect();
    assert!(keeps(&serde_json::to_value(&run.header).unwrap(), &text("run.json").parse().unwrap()));
    assert!(keeps(&serde_json::to_value(&run.blocks).unwrap(), &blocks));
    run
}

#[test]
fn a_sweep_of_format_1_opens_whole_with_its_verdict() {
    let findings = analysis::analyse(&open_whole("format-1/sweep"));
    let cell = findings.cells.iter().find(|cell| cell.size == Some(432)).unwrap();
    assert_eq!((cell.label, cell.explanation.cause), (Label::Superlinear, Some(Cause::MoreCache)));
}

#[test]
fn a_programs_run_of_format_1_opens_whole_with_its_verdict() {
    let cell = analysis::analyse(&open_whole("format-1/program")).cells.remove(0);
    assert_eq!(cell.label, Label::Sublinear);
    assert!(cell.details.program.is_some());
}

#[test]
fn a_sweep_of_format_2_opens_whole_with_its_contention_and_verdict() {
    let findings = analysis::analyse(&open_whole("format-2/sweep"));
    let cell = findings.cells.iter().find(|cell| cell.size == Some(432)).unwrap();
    assert_eq!((cell.label, cell.is_contended()), (Label::Superlinear, true));
}

#[test]
fn a_sweep_of_format_3_opens_whole_with_its_verdict() {
    let run = open_whole("format-3/sweep");
    let findings = analysis::analyse(&run);
    let cell = findings.cells.iter().find(|cell| cell.size == Some(432)).unwrap();
    assert_eq!((run.header.format_version, cell.label), (3, Label::Superlinear));
}

#[test]
fn a_programs_run_of_format_2_opens_whole_with_its_verdict() {
    let run = open_whole("format-2/program");
    let cell = analysis::analyse(&run).cells.remove(0);
    assert_eq!((run.header.format_version, cell.label), (2, Label::Superlinear));
    assert_eq!(cell.details.program.unwrap().answer, Some(record::Answer::Same));
}
