//! Why a program scales as it does. Only what holds on a busy machine too is asserted.

use analysis::{Cause, LossKind};

use super::*;

#[test]
fn waiting_is_blamed_on_the_function_that_causes_it_and_the_parts_sum_to_the_loss() {
    let directory = test_directory!("cc");
    if machine::counters::sampler::ChildSampler::open(&[0]).is_err() {
        return record::lacks("leave to sample");
    }
    directory.compile_example("cc", "losses");
    for (phase, kind) in [("serial", LossKind::Serial), ("skewed", LossKind::Imbalance)] {
        // A busy machine may spoil every block before the first sampled one.
        let run = |budget| {
            let rest = ["--", "./losses", "30", phase, "even", phase];
            directory.measure(&format!("--budget {budget}s --no-report"), &rest)
        };
        let is_sampled = |findings: &Findings| !findings.cells[0].details.functions.is_empty();
        let findings = [4, 12, 36].into_iter().map(run).find(is_sampled).expect("never sampled");
        let losses = &get_program(&findings).losses;
        let part = losses.iter().find(|part| part.kinds == [kind]).unwrap();
        assert_eq!(part.function.as_deref(), Some(phase), "{losses:#?}");
        let sum: f64 = losses.iter().map(|part| part.share.estimate).sum();
        assert!((sum + findings.cells[0].efficiency.estimate - 1.0).abs() < 0.02, "{losses:#?}");
    }
}

#[test]
fn both_sides_get_each_seed_and_a_gain_is_put_down_to_their_work() {
    let directory = test_directory!();
    let script = r#"echo {threads} {seed} >> seeds
        awk 'BEGIN { n = (1000 + {seed} % 100) / {threads}; print "nodes=" int(n) " t=" n / {threads} / 1e7 }'"#;
    let options = format!(r"{TIMER} --work-from nodes=(\S+) --check true --budget 3s");
    let findings = directory.measure_script(&options, script);
    let cell = &findings.cells[0];
    assert!((cell.details.by_work.as_ref().unwrap().efficiency.estimate - 1.0).abs() < 0.01);
    assert_eq!(cell.explanation.cause, Some(Cause::LessWork), "{:?}", cell.doubt);
    let seeds = directory.read("seeds");
    let of = |threads| Vec::from_iter(seeds.lines().filter_map(|line| line.strip_prefix(threads)));
    let shared = of("2 ").into_iter().filter(|seed| of("1 ").contains(seed));
    // A disturbed block's seed is used again.
    let blocks = directory.open_run().blocks;
    let usable = blocks.iter().filter(|b| b.is_usable() && b.variant == record::Variant::Plain);
    assert!(std::collections::BTreeSet::from_iter(shared).len() >= usable.count().max(1));
}
