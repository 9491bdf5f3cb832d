//! The sentence for each of the analysis's doubts, warnings and causes.

pub(crate) mod flaws;
pub mod losses;

use analysis::{
    Absence, Capacity, Doubt, Evidence, Experiment, LEAST_BLOCKS, NearCapacity, TimeLost, Warning,
};
use record::{Disturbance, Variant, units};

/// What happened, and the remedy.
pub fn disturbance(disturbance: Disturbance) -> &'static str {
    match disturbance {
        Disturbance::Preempted => "other tasks took turns on the CPUs; stop them or pick idle CPUs",
        Disturbance::Stolen => "the hypervisor took the CPUs away; use dedicated cores",
        Disturbance::Throttled => {
            "the cgroup's CPU quota stopped the threads; raise it or use fewer"
        }
        Disturbance::Neighbour => "other processes kept the CPUs busy; stop them or pick idle CPUs",
        Disturbance::Interrupts => "interrupts kept the CPUs busy; pause network and disk traffic",
        Disturbance::BusySibling => {
            "other work ran on the cores' sibling threads; stop it or pick idle cores"
        }
        Disturbance::ClockRamp => "the clock changed within samples; set the performance governor",
        Disturbance::Migrated => "a thread was moved off its CPU; leave the affinity mask alone",
        Disturbance::RemotePages => {
            "data lay on a remote NUMA node; free local memory, or let the container call mbind"
        }
        Disturbance::SharedCore => {
            "the cores were shared with other threads; use idle or dedicated cores"
        }
        Disturbance::HostMoved => "the host moved the CPUs within samples; use dedicated cores",
        Disturbance::Suspended => "the program was stopped or the machine slept; let both run",
    }
}

pub fn time_lost(lost: &TimeLost) -> String {
    format!(
        "{:.0}% of the time was lost, chiefly because {}",
        100.0 * lost.share,
        disturbance(lost.chiefly)
    )
}

pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::RunDisturbed => "the run was too disturbed".into(),
        Doubt::SeldomLayout { .. } => {
            "the host gave this layout too seldom; go on with --resume and a longer --budget"
                .to_owned()
        }
        Doubt::FewBlocks { blocks } => {
            format!("only {blocks} of the {LEAST_BLOCKS} paired timings that a label needs")
        }
        Doubt::TooWide => "the interval is too wide".into(),
        Doubt::Unconfirmed => "a second set of timings did not confirm the gain".into(),
        Doubt::FasterClock { ratio } => {
            format!("the threads' clock was {:.0}% above the baseline's", 100.0 * (ratio - 1.0))
        }
        Doubt::SharedCores => {
            "SMT contention slowed one side more than the other, which could explain the result"
                .into()
        }
        Doubt::FlawedTiming { flaw } => flaws::sentence(flaw).0,
        Doubt::Lucky => "among so many cases it may be luck; repeat it more often".into(),
        Doubt::Observed => "one observation of a load shows nothing; use `superlin fit`".into(),
        Doubt::BaselineScatters { share } => format!(
            "the baseline scatters by {:.0}% of its mean; time it again, after a warm-up",
            100.0 * share
        ),
        Doubt::SlowBaseline => {
            "the serial baseline is slower than one processor; give --baseline none".into()
        }
        Doubt::OneBaselineTiming { baseline } => {
            format!("one slow timing of the baseline would explain it; repeat p = {baseline}")
        }
        Doubt::OneTiming { baseline, team } => format!(
            "single timings cannot tell this gain from noise; repeat p = {baseline} and {team}"
        ),
    }
}

pub fn absence(absence: &Absence) -> String {
    match absence {
        Absence::StayedDisturbed { disturbance: why } => {
            format!("it stayed disturbed, as {}", disturbance(*why))
        }
        Absence::RunDisturbed => "disturbances took its time".into(),
        Absence::NoTime => "the sweep had no time for it".into(),
        Absence::Failed { message } => message.clone(),
    }
}

/// With its remedy.
pub fn warning(warning: &Warning) -> String {
    match warning {
        Warning::TimeLost { lost } => time_lost(lost),
        Warning::SharedCores { shared, cells } => format!(
            "{shared} of {cells} cells were measured under SMT contention, which changes their efficiency; use idle or dedicated cores"
        ),
        Warning::MixedLayouts => "the host moved the CPUs between caches, and an execution is too long to sort by that, so the results mix the layouts; use dedicated cores or a shorter problem".into(),
Warning::CountersFailed { samples, message } => {
            format!("counters failed in {samples} samples, and those counts are absent: {message}")
        }
        Warning::FewBlocks { short, cells } => format!(
            "{short} of {cells} cases have too few timings for a label; go on with --resume and a longer --budget"
        ),
        Warning::OtherClock { ratio } => format!(
            "the threads' clock was {ratio:.2} times the baseline's; labels are by time, and kernels also get their efficiency at equal clock; turn turbo off to time that"
        ),
        Warning::NotSampled { message } => format!("functions and most parts of the loss are missing, as the program {}", message.trim_start_matches("the program ")),
        Warning::CopiesSkipped { message } => format!("concurrent copies of the baseline would show whether memory bandwidth or extra work slows the threads, but were skipped: {message}"),
Warning::Unoptimised => {
            "this build is not optimised, so its kernels hide the memory; use --release".into()
        }
        Warning::FlawedTiming { flaw, size, processors, others } => {
            let size = size.map(|size| format!("N = {size}, ")).unwrap_or_default();
            let others = if *others > 0 { format!(" and {others} more") } else { String::new() };
            let (finding, remedy) = flaws::sentence(flaw);
            format!("at {size}p = {processors}{others}: {finding}; {remedy}")
        }
    }
}

pub fn control(variant: Variant) -> &'static str {
    match variant {
        Variant::Plain => "unchanged",
        Variant::Twin => "with the same instructions on data that fits in L1",
        Variant::Staggered => "with no thread fetching for another",
        Variant::PrivateCopy => "with a copy of the shared data for each thread",
        Variant::Padded => "with padded rows",
        Variant::Stealing => "with work stealing",
        Variant::Library => "against a tuned library on one thread",
        Variant::Sampled => "under the sampler",
        Variant::Copies => "with an independent copy of the baseline on each core",
        Variant::Share => "against one thread on one thread's share of the data",
        Variant::Whole => "on the whole problem and not a slice",
    }
}

pub fn evidence(evidence: &Evidence) -> String {
    let experiment = describe_experiment(evidence);
    match &evidence.near_capacity {
        Some(near) => format!("{}; {experiment}", describe_near_capacity(near)),
        None => experiment,
    }
}

/// What was ruled out.
fn describe_near_capacity(near: &NearCapacity) -> String {
    let NearCapacity { level, capacity_bytes, efficiency_from_private_caches } = *near;
    let private = efficiency_from_private_caches.map(|efficiency| {
        format!(
            ", and adding the other cores' L{} to it predicts an efficiency of {efficiency:.2}",
            level - 1
        )
    });
    format!(
        "the cause is unknown; the team has the same {} of L{level} as one core{}",
        units::bytes(capacity_bytes),
        private.unwrap_or_default()
    )
}

fn describe_experiment(evidence: &Evidence) -> String {
    let falls =
        |to: &f64| format!("the efficiency falls from {:.2} to {to:.2}", evidence.efficiency);
    let shown = match &evidence.experiment {
        Experiment::PerWork { work_ratio, unit, to } => {
            let unit = unit.as_deref().unwrap_or("unit of work");
            return format!(
                "one thread does {work_ratio:.2} times the work of all threads together; per {unit} {}",
                falls(to)
            );
        }
        Experiment::WeightedCores { to } => {
            return format!(
                "the baseline's core is slower than the others; weighted by the cores' speeds {}",
                falls(to)
            );
        }
        Experiment::SeparateCaches { to } => {
            return format!("with the threads under separate last-level caches {}", falls(to));
        }
        Experiment::GainKept { control: tried, to } => {
            return format!(
                "no control removes the gain: {} the efficiency is {to:.2}",
                control(*tried)
            );
        }
        Experiment::GainRemoved { control: Variant::Staggered, to } => {
            return format!("{} {}", control(Variant::Staggered), falls(to));
        }
        Experiment::GainRemoved { control: tried, to } => {
            format!("{} {}", control(*tried), falls(to))
        }
        Experiment::WithinNoise { control: tried, to } => {
            format!("{} {}, which is within the noise", control(*tried), falls(to))
        }
        Experiment::NoControl => "no control was run".to_owned(),
    };
    if evidence.near_capacity.is_some() {
        return shown;
    }
    let otherwise = match evidence.shares_cache {
        true => "the threads read the same data under one last-level cache",
        false => "no cache's capacity is known to explain it",
    };
    let capacity = evidence.capacity.map_or(otherwise.into(), capacity);
    format!("{capacity}; {shown}")
}

fn capacity(Capacity { level, bytes, instances, overflows_one, fits_all }: Capacity) -> String {
    let one = if overflows_one { "overflows" } else { "nearly fills" };
    let all = if fits_all { "fits" } else { "partly fits" };
    format!("{} {one} one L{level} and {all} {instances} of them", units::bytes(bytes))
}
