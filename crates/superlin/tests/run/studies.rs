//! Measuring a stored plan again, and variants in turn.

use super::*;

#[test]
fn a_stored_plan_is_shown_and_measured_again() {
    let directory = test_directory!();
    let first = format!("{TIMER} --sizes 3,5 --publish-command --out first");
    directory.run(&first, &["--", "sh", "-c", AMDAHL]);
    let output = directory.run_until_undisturbed("--like first", &[], |_| ());
    assert!(stderr(&output).contains("(0.2 + 0.8 / {threads})"), "{}", stderr(&output));
    let cells = parse_findings(&output).cells;
    // A host that moves the CPUs gives each size a cell in every layout.
    let sizes = std::collections::BTreeSet::from_iter(cells.iter().map(|cell| cell.size));
    assert_eq!(Vec::from_iter(sizes), [Some(3), Some(5)]);
    assert_close(cells.iter().find(|cell| cell.size == Some(5)).unwrap().seconds, 3.0);
}

#[test]
fn the_regression_check_fails_only_a_slower_variant() {
    let directory = test_directory!();
    let script = r#"awk 'BEGIN { printf "t=%.14f", {cost} / {threads} / 1e7 }'"#;
    for (values, status) in [("1.00,1.01", 0), ("1.00,1.10", 4)] {
        let findings =
            directory.measure_script(&format!("{TIMER} --param cost={values} --budget 3s"), script);
        let slower: f64 = values[5..].parse().unwrap();
        assert_close(findings.variants[0].ratios.rate.ratio.estimate, 1.0 / slower);
        let output = directory.check_regression();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
    }
}
