//! Weak scaling is never taken for strong, nor the other way round.

use record::Scaling::{self, Strong, Weak};

use super::*;

#[track_caller]
fn assert_scaling(text: &str, options: &str, expected: &str, kinds: &[Scaling]) {
    let series = assert_reads(text, options, expected).header.plan.series;
    assert_eq!(series.iter().map(|series| series.scaling).collect::<Vec<_>>(), kinds);
}

#[test]
fn a_size_in_proportion_to_the_processors_shows_weak_scaling() {
    let grid = "np,px,nxg,nyg,nxl,time_s\n1,1,8,8,8,5\n2,2,16,8,8,6\n4,2,16,16,8,7";
    assert_scaling(grid, "", "file: 64@1=5 128@2=6 256@4=7", &[Weak]);
    assert_scaling(
        "p,n,t\n1,100,5\n2,141,6\n4,200,7",
        "",
        "file: 100@1=5 141@2=6 200@4=7",
        &[Weak],
    );
    let two = "p,size,t\n1,10,5\n2,20,6\n1,20,9\n2,40,10";
    let expected = "file, size 10 each: 10@1=5 20@2=6\nfile, size 20 each: 20@1=9 40@2=10";
    assert_scaling(two, "", expected, &[Weak, Weak]);
}

#[test]
fn a_full_grid_of_sizes_is_strong() {
    let grid = "p,size,t\n1,10,4\n2,10,2\n1,20,8\n2,20,4";
    assert_scaling(grid, "", "file: 10@1=4 10@2=2 20@1=8 20@2=4", &[Strong]);
    let own_baselines = "p,size,serial time,time\n2,20,8,5\n4,40,16,6";
    assert_scaling(own_baselines, "", "file: 20@serial=8 20@2=5 40@serial=16 40@4=6", &[Strong]);
}

#[test]
fn flat_times_need_a_word_or_an_option() {
    let flat = "p,t\n1,5\n2,5.5\n";
    assert_refuses(flat, "", &["--scaling"]);
    assert_scaling(flat, "--scaling strong", "file: 1=5 2=5.5", &[Strong]);
    assert_scaling(flat, "--scaling weak", "file: 1=5 2=5.5", &[Weak]);
    assert_scaling(&format!("# Weak scaling\n{flat}"), "", "file: 1=5 2=5.5", &[Weak]);
    let both = "mode,p,t\nweak,1,5\nweak,2,6\nstrong,1,5\nstrong,2,3";
    assert_scaling(both, "", "weak: 1=5 2=6\nstrong: 1=5 2=3", &[Weak, Strong]);
}

#[test]
fn sizes_per_processor_each_get_their_own_baseline() {
    let text = "p,n,t\n2,50,5\n4,50,6\n2,60,7\n4,60,8";
    let expected = "file, size 50 each: 2=5 4=6\nfile, size 60 each: 2=7 4=8";
    assert_scaling(text, "--scaling weak", expected, &[Weak, Weak]);
}

#[test]
fn signs_that_disagree_are_refused() {
    assert_refuses("# weak scaling\np,t\n1,8\n2,4", "", &["--scaling"]);
    assert_refuses("p,size,t\n1,10,8\n2,20,4", "", &["--size-column"]);
    assert_refuses("p,size,t\n1,10,8\n2,70,9\n4,75,9", "", &["its own size", "--work"]);
    assert_refuses("p,size,t\n1,10,8\n2,20,8", "--scaling strong", &["its own size"]);
}

#[test]
fn a_total_rate_under_weak_scaling_is_not_superlinear() {
    for options in ["", "--scaling weak"] {
        assert_scaling("p,size,gflops\n1,10,2\n2,20,4", options, "file: 1=0.5 2=0.25", &[Strong]);
    }
    let steps = "p,size,steps/s\n1,10,4\n2,20,4";
    assert_refuses(steps, "", &["--scaling"]);
    assert_scaling(steps, "--scaling weak", "file: 10@1=0.25 20@2=0.25", &[Weak]);
}

#[test]
fn a_flat_series_among_falling_ones_needs_a_word_or_an_option() {
    let text = "case,p,t\na,1,8\na,2,4\nb,1,5\nb,2,5.5";
    assert_refuses(text, "", &["`b`", "`weak` in its name", "--scaling"]);
    assert_scaling(text, "--scaling strong", "a: 1=8 2=4\nb: 1=5 2=5.5", &[Strong, Strong]);
    assert_scaling(&text.replace('b', "weak"), "", "a: 1=8 2=4\nweak: 1=5 2=5.5", &[Strong, Weak]);
}

#[test]
fn a_better_split_of_the_same_processors_is_no_fall() {
    assert_refuses("ranks,threads,t\n1,4,9\n4,1,6\n2,4,9\n8,1,6", "", &["do not fall"]);
    assert_scaling("ranks,threads,t\n2,4,6\n4,2,6", "", "file: 2x4=6 4x2=6", &[Strong]);
}

#[test]
fn flat_times_are_shown_and_no_override_is_suggested() {
    let Err(ImportError::Ambiguous { message, options, .. }) =
        try_import("p,t\n1,2020\n2,2020", "")
    else {
        panic!("read")
    };
    assert!(message.contains("2020 at p = 1, 2020 at p = 2") && options.is_empty(), "{message}");
}
