#[expect(dead_code, reason = "other tests use the rest")]
mod synthetic;

use std::fs;

use analysis::{Findings, Missing};
use record::Run;

/// A sweep cut down to a series that gains more in the loose layout.
fn matvec(cores: u32) -> (Run, Findings) {
    let (mut run, mut findings) = synthetic::sweep(cores);
    run.header.plan.series.retain(|series| series.name == "matvec");
    findings.cells.retain(|cell| cell.curve.series == "matvec");
    (run, findings)
}

/// The SVG of each of the page's plots whose title has `subject`, with repeated tips spelt out.
fn plots(run: &Run, findings: &Findings, subject: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    superlin_report::write_folder(run, findings, folder.path()).unwrap();
    let page = fs::read_to_string(folder.path().join("report.html")).unwrap();
    let titles = Vec::from_iter(page.split("<title>").filter_map(|rest| rest.split('<').next()));
    // The first two pieces come before the tips: the page's head and its own title.
    let spell = |rest: &str| {
        let (number, rest) = rest.split_once('"').unwrap();
        format!("<title>{}{rest}", titles[2 + number.parse::<usize>().unwrap()])
    };
    let mut pieces = page.split("data-as=\"");
    let page = pieces.next().unwrap().to_owned() + &String::from_iter(pieces.map(spell));
    let all = page.split("<svg").skip(1).filter_map(|rest| rest.split("</svg>").next());
    all.filter(|svg| svg.contains(&format!("label=\"matvec: {subject}"))).map(Into::into).collect()
}

#[test]
fn one_plot_has_both_layouts_of_the_peaks_count_or_else_of_the_widest() {
    let (run, mut findings) = matvec(16);
    let peak = findings.cells.iter_mut().find(|cell| cell.curve.threads == 4).unwrap();
    (peak.label, peak.efficiency.estimate) = (analysis::Label::Superlinear, 9.0);
    let [plot] = &plots(&run, &findings, "layouts")[..] else { panic!("not one plot") };
    assert_eq!(plot.matches("on 4 threads (tight)").count(), 25);
    assert_eq!(plot.matches("on 4 threads (loose)").count(), 25);
    assert_eq!(plot.matches("<title>").count(), 50);

    let loose = Some(record::Layout::Loose);
    findings.cells.retain(|cell| cell.curve.threads != 4 || cell.curve.layout != loose);
    assert_eq!(plots(&run, &findings, "layouts of 16 threads").len(), 1);
}

#[test]
fn layouts_that_coincide_are_not_set_against_each_other() {
    let (run, findings) = matvec(2);
    assert!(plots(&run, &findings, "layouts").is_empty());
}

#[test]
fn a_series_that_counts_no_work_is_plotted_by_time() {
    let (mut run, findings) = matvec(2);
    let rate = &plots(&run, &findings, "rate against size")[0];
    assert!(rate.contains("rate (10⁹ flop/s)") && rate.contains("N = 48, baseline: 8.00 Gflop/s"));
    run.header.plan.series[0].work_unit = None;
    let time = &plots(&run, &findings, "time against size")[0];
    assert!(time.contains("time (s)") && time.contains("N = 48, baseline: 576 ns"));
    assert!(time.contains("\n1e-6\n") && time.contains("\n0.01\n"), "the axis spans the times");
}

#[test]
fn a_team_whose_every_cell_failed_keeps_its_row_in_the_map() {
    let (run, mut findings) = matvec(4);
    let lost = findings.cells.extract_if(.., |cell| cell.curve.threads == 4);
    let failed = lost.map(|c| Missing {
        curve: c.curve,
        size: c.size,
        reason: analysis::Absence::Failed { message: "<exit 1>".into() },
    });
    findings.failed = failed.collect();
    let map = &plots(&run, &findings, "efficiency")[0];
    assert!(map.contains("\n4 threads (loose)\n"));
    assert_eq!(map.matches(": failed\n&lt;exit 1&gt;").count(), 50);
}
