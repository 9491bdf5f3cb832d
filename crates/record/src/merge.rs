//! Joins the shards of one sweep into one run.

use std::{collections::BTreeSet, path::PathBuf};

use crate::{AbsentCounters, Header, Machine, Run, Series, Shard, Source};

/// Missing shards that a message lists.
const MOST_NAMED: usize = 20;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum MergeError {
    #[error("there is no shard to merge; give the folder of each")]
    Nothing,
    #[error("{} is not a shard; merge joins only runs made with --shard I/N", .0.display())]
    NotAShard(PathBuf),
    #[error("{} and {} {difference}", first.display(), other.display())]
    Unlike { first: PathBuf, other: PathBuf, difference: String },
    #[error("{}; give each of the {count} shards once", problems.join("; "))]
    NotEachOnce { problems: Vec<String>, count: u32 },
}

/// Takes each shard with its folder, in any order. The result has the first shard's seed, the first
/// probe, and the sum of the budgets.
pub fn merge(shards: Vec<(PathBuf, Run)>) -> Result<Run, MergeError> {
    let numbered = shards.into_iter().map(|(folder, run)| match run.header.plan.shard {
        Some(shard) => Ok((shard, folder, run)),
        None => Err(MergeError::NotAShard(folder)),
    });
    let mut shards: Vec<_> = numbered.collect::<Result<_, _>>()?;
    shards.sort_by_key(|(shard, ..)| shard.index);
    let (shard, first, run) = shards.first().ok_or(MergeError::Nothing)?;
    for (_, other, other_run) in &shards {
        if let Some(difference) = difference(&run.header, &other_run.header) {
            return Err(MergeError::Unlike {
                first: first.clone(),
                other: other.clone(),
                difference,
            });
        }
    }
    require_each_once(&shards, shard.count)?;
    let mut merged = shards.into_iter().map(|(.., run)| run).reduce(join).expect("one was seen");
    merged.header.plan.shard = None;
    Ok(merged)
}

fn require_each_once(shards: &[(Shard, PathBuf, Run)], count: u32) -> Result<(), MergeError> {
    let given: BTreeSet<u32> = shards.iter().map(|(shard, ..)| shard.index).collect();
    let mut absent = (1..=count).filter(|index| !given.contains(index));
    let named: Vec<_> =
        absent.by_ref().take(MOST_NAMED).map(|at| format!("{at}/{count}")).collect();
    let more = if absent.next().is_some() { " and more" } else { "" };
    let mut problems = match named.as_slice() {
        [] => Vec::new(),
        [one] => vec![format!("shard {one} is missing")],
        _ => vec![format!("shards {}{more} are missing", named.join(", "))],
    };
    for same in shards.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
        let times = if same.len() == 2 { "twice".into() } else { format!("{} times", same.len()) };
        let folders: Vec<_> = same.iter().map(|(_, path, _)| path.display().to_string()).collect();
        let index = same[0].0.index;
        problems.push(format!("shard {index}/{count} is given {times} ({})", folders.join(", ")));
    }
    if problems.is_empty() { Ok(()) } else { Err(MergeError::NotEachOnce { problems, count }) }
}

/// Why two shards do not belong together, and the remedy.
fn difference(a: &Header, b: &Header) -> Option<String> {
    let [one, other] = [a, b].map(|header| header.machine.clone().unwrap_or_default());
    let [cpu, other_cpu] = [&one, &other].map(|m| (m.cpu_identity(), m.origin, m.virtual_machine));
    if cpu != other_cpu {
        let (one, other) = (one.cpu_model, other.cpu_model);
        return Some(format!(
            "ran on different CPUs ({one:?} and {other:?}); keep a sweep on one type of node, or use `superlin compare`"
        ));
    } else if one.topology != other.topology {
        return Some("had different CPUs or caches to use; give each shard a whole node of one type (sbatch --exclusive)".into());
    } else if a.build != b.build {
        return Some("were measured by different builds; use one executable for all shards".into());
    }
    let (a, b) = (&a.plan, &b.plan);
    let without_sizes = |series: &[Series]| -> Vec<Series> {
        series.iter().map(|series| Series { sizes: Vec::new(), ..series.clone() }).collect()
    };
    let same_source = match (&a.source, &b.source) {
        (Source::Command(a), Source::Command(b)) => a.is_like(b),
        (a, b) => a == b,
    };
    let parts = [
        (a.shard.map(|shard| shard.count) != b.shard.map(|shard| shard.count), "number of shards"),
        (!same_source, "command or environment"),
        (without_sizes(&a.series) != without_sizes(&b.series), "kernels or baseline"),
        (a.teams != b.teams, "threads or layouts"),
        (
            a.series != b.series || a.refine != b.refine,
            "sizes (the default ones depend on free memory, so give --sizes)",
        ),
        (a.pages != b.pages, "page size"),
        (a.tolerance != b.tolerance, "tolerance"),
    ];
    let (_, part) = parts.into_iter().find(|(differs, _)| *differs)?;
    Some(format!("have plans that differ in the {part}; give every shard the same options"))
}

fn join(mut run: Run, shard: Run) -> Run {
    let (header, other) = (&mut run.header, shard.header);
    header.started = header.started.take().into_iter().chain(other.started).min();
    header.probe = header.probe.take().or(other.probe);
    header.unfinished |= other.unfinished;
    header.plan.budget_seconds += other.plan.budget_seconds;
    header.plan.precision = header.plan.precision.max(other.plan.precision);
    if let Some((machine, other)) = header.machine.as_mut().zip(other.machine) {
        cover(machine, other);
    }
    run.blocks.extend(shard.blocks);
    run
}

/// Makes the record of a machine true of both nodes, which may be set up differently.
fn cover(machine: &mut Machine, other: Machine) {
    let either = |known: Option<String>, new: Option<String>| {
        let all: BTreeSet<&str> = known.iter().chain(&new).flat_map(|s| s.split(" or ")).collect();
        (!all.is_empty()).then(|| Vec::from_iter(all).join(" or "))
    };
    machine.governor = either(machine.governor.take(), other.governor);
    machine.os_release = either(machine.os_release.take(), other.os_release);
    machine.cpu_quota = machine.cpu_quota.into_iter().chain(other.cpu_quota).reduce(f64::min);
    let lacking = machine.counters.events.extract_if(.., |e| !other.counters.events.contains(e));
    let counters: Vec<_> = lacking.map(|event| event.counter).collect();
    if !counters.is_empty() {
        let reason = "some shards' nodes could not count them".to_owned();
        machine.counters.absent.push(AbsentCounters { counters, reason });
    }
}
