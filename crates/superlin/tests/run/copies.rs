//! The `copies` control, which runs the baseline several times at once.

use analysis::Warning;

use super::*;

/// Measures a program whose threads do extra work, until the control has run or was skipped.
fn measure_inflated_work(directory: &TestDirectory, options: &str, log_path: &str) -> Findings {
    let mut attempts = [2, 6, 18].into_iter().map(|seconds| {
        let options = format!("{options} --budget {seconds}s --no-report");
        directory.measure(&options, &["--", "./work", "25", "1.6", log_path])
    });
    let has_control = |findings: &Findings| {
        get_program(findings).copies_slowdown.is_some() || get_skip_reason(findings).is_some()
    };
    attempts.find(has_control).expect("the control was never requested")
}

fn get_skip_reason(findings: &Findings) -> Option<&str> {
    findings.warnings.iter().find_map(|warning| match warning {
        Warning::CopiesSkipped { message } => Some(message.as_str()),
        _ => None,
    })
}

#[test]
fn copies_overlap_only_on_private_files_or_with_permission() {
    let directory = test_directory!("cc");
    if machine::counters::sampler::ChildSampler::open(&[0]).is_err() {
        return record::lacks("permission to sample");
    }
    directory.compile_fixture("work", &[]);
    let has_overlap = || directory.read("log").contains("((");

    // The program ignores the denied write, and would succeed.
    let findings = measure_inflated_work(&directory, "", "log");
    assert!(!has_overlap());
    let reason = get_skip_reason(&findings).unwrap();
    if reason.contains("no Landlock") {
        return record::lacks("Landlock");
    }
    assert!(
        reason.contains("write outside {tmp}") && reason.contains("--allow-copies"),
        "{reason}"
    );
    assert!(directory.report("").contains("would show whether memory bandwidth or extra work"));

    let findings = measure_inflated_work(&directory, "", "{tmp}/log");
    assert_eq!(get_skip_reason(&findings), None);

    let findings = measure_inflated_work(&directory, "--allow-copies", "log");
    assert_eq!(get_skip_reason(&findings), None);
    assert!(has_overlap());
}
