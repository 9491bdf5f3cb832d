//! Settings that differ between runs, and so may explain a difference in the hardware's place.

use std::collections::{BTreeMap, BTreeSet};

use analysis::compare::Entry;
use record::{Baseline, Header};
use serde::Serialize;

/// A setting that is not the same in all measured runs.
#[derive(Debug, Clone, Serialize)]
pub struct Unfair {
    pub aspect: String,
    /// Each value, with the runs that have it.
    pub values: BTreeMap<String, Vec<usize>>,
}

type Setting = fn(&Header) -> Option<String>;

const SETTINGS: &[(&str, Setting)] = &[
    ("build", |header| {
        let build = header.build.as_ref()?;
        Some(format!("{} {}, {}", build.version, build.fingerprint, build.compiler))
    }),
    ("optimised", |header| yes_or_no(header.build.as_ref()?.optimised)),
    ("vector width", |header| Some(header.build.as_ref()?.vector.clone())),
    ("page size", |header| Some(header.plan.pages.to_string())),
    ("virtual machine", |header| yes_or_no(header.machine.as_ref()?.virtual_machine)),
    ("governor", |header| Some(header.machine.as_ref()?.governor.clone().unwrap_or("none".into()))),
    ("CPU quota", |header| {
        Some(
            header.machine.as_ref()?.cpu_quota.map_or("none".into(), |cpus| format!("{cpus} CPUs")),
        )
    }),
    ("system", |header| header.machine.as_ref()?.os_release.clone()),
    ("baseline", |header| {
        Some(match &header.plan.series.first()?.baseline {
            Baseline::OneThread => "one thread".to_owned(),
            Baseline::Cpu { cpu } => format!("one thread on CPU {cpu}"),
            Baseline::Separate { name } => name.clone(),
            Baseline::FewestProcessors => "the fewest processors".to_owned(),
        })
    }),
    ("command", |header| Some(record::command_line(&header.plan.command()?.arguments))),
    ("timer", |header| {
        Some(header.plan.command()?.timer.clone().unwrap_or("the wall clock".into()))
    }),
    ("input", |header| Some(header.plan.command()?.stdin.clone().unwrap_or("none".into()))),
];

fn yes_or_no(value: bool) -> Option<String> {
    Some(if value { "yes" } else { "no" }.to_owned())
}

pub fn settings(runs: &[Entry]) -> Vec<Unfair> {
    let general = SETTINGS
        .iter()
        .filter_map(|(aspect, setting)| differing(runs, aspect, |run| setting(&run.header)));
    let cells = runs.iter().flat_map(|run| &run.cells);
    let names: BTreeSet<&String> = cells.map(|cell| &cell.curve.series).collect();
    let work = names.into_iter().filter_map(|name| {
        differing(runs, &format!("work of {name}"), |run| {
            let series = run.series(name)?;
            let unit = series.work_unit.as_deref().unwrap_or("execution");
            let formula = series.work.as_ref().map(|work| format!(" ({work})"));
            Some(format!("{} scaling, per {unit}{}", series.scaling, formula.unwrap_or_default()))
        })
    });
    general.chain(environment(runs)).chain(work).collect()
}

/// Shows only the variables that the programs do not share, which a dozen others would hide.
fn environment(runs: &[Entry]) -> Option<Unfair> {
    let commands = || runs.iter().filter_map(|run| run.header.plan.command());
    differing(runs, "environment", |run| {
        let own = run.header.plan.command()?.environment.iter().filter(|(name, value)| {
            commands().any(|other| other.environment.get(*name) != Some(value))
        });
        let own = own.map(|(name, value)| format!("{name}={value}"));
        Some(own.reduce(|a, b| format!("{a} {b}")).unwrap_or("none of these".into()))
    })
}

fn differing(
    runs: &[Entry],
    aspect: &str,
    setting: impl Fn(&Entry) -> Option<String>,
) -> Option<Unfair> {
    let mut values: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (at, run) in runs.iter().enumerate().filter(|(_, run)| !run.predicted) {
        if let Some(value) = setting(run) {
            values.entry(value).or_default().push(at);
        }
    }
    (values.len() > 1).then(|| Unfair { aspect: aspect.to_owned(), values })
}
