//! A paragraph on how the numbers were obtained, ready for a paper.

use std::collections::BTreeSet;

use record::{Baseline, Command, Machine, Source, Stage, units};

use crate::{
    machine, notes, text,
    view::{View, is_imported},
};

pub(crate) fn methods(view: &View) -> String {
    let sentences = [
        view.notice().map(|notice| format!("{notice}.")),
        Some(source(view)),
        view.machine().map(hardware),
        view.run.header.build.as_ref().map(|build| {
            let optimised = if build.optimised { "with" } else { "without" };
            let vector = (view.run.header.plan.source == Source::Kernels)
                .then(|| format!("; the kernels used {} and {} pages", build.vector, view.run.header.plan.pages));
            format!(
                "The harness was superlin {} (build {}), compiled by {} {optimised} optimisation{}.",
                build.version, build.fingerprint, build.compiler, vector.unwrap_or_default(),
            )
        }),
        Some(baselines(view)),
        Some(statistic(view)),
        Some(labels(view)),
        (!is_imported(view.run)).then(|| {
            "A sample was discarded only on evidence of interference, never for its duration.".into()
        }),
        Some(format!("Samples: {}.", notes::samples(view.findings))),
    ];
    text::clean(&sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

fn source(view: &View) -> String {
    let header = &view.run.header;
    let cells = text::count(view.findings.cells.len(), "cell");
    let started = header.started.as_ref().map(|time| format!(", started at {time}"));
    let run = format!("(seed {}{})", header.plan.seed, started.unwrap_or_default());
    match &header.plan.source {
        Source::Kernels => format!("The run {run} covers {cells}, on pinned threads."),
        Source::Command(command) => format!(
            "The run {run} covers {cells} of the command “{}”{}.",
            record::command_line(&command.arguments),
            environment(command).map(|set| format!(", with {set}")).unwrap_or_default(),
        ),
        Source::Imported { file, .. } => {
            format!("The timings of {cells} were read from {file}; superlin did not take them.")
        }
    }
}

/// A dozen libraries each have a variable for the thread count, so those are only counted.
fn environment(command: &Command) -> Option<String> {
    let (mut counts, others): (Vec<_>, Vec<_>) =
        command.environment.iter().partition(|(_, value)| *value == "{threads}");
    counts.sort_by_key(|(name, _)| *name != "OMP_NUM_THREADS");
    let counts = (!counts.is_empty()).then(|| {
        let names = text::first_few(counts.iter().map(|(name, _)| name), 1, "other variable");
        format!("the thread count in {names}")
    });
    let others = others.iter().map(|(name, value)| format!("{name}={value}"));
    text::joined(others.chain(counts), ", ")
}

fn hardware(machine: &Machine) -> String {
    let topology = &machine.topology;
    let first: Vec<u32> = topology.cpus.iter().take(1).map(|cpu| cpu.id).collect();
    let caches = topology.levels().into_iter().filter_map(|level| {
        let cache = topology.caches_of(level, &first).next()?;
        let (bytes, cpus) =
            (units::bytes(cache.bytes as f64), text::count(cache.cpus.len(), "CPU"));
        Some(format!("{bytes} of L{level} for {cpus}"))
    });
    let parts = [
        Some(machine::one_line(machine)),
        Some(text::list(caches)).filter(|caches| !caches.is_empty()),
        machine.os_release.as_ref().map(|release| format!("system {release}")),
        machine.governor.as_ref().map(|governor| format!("{governor} governor")),
    ];
    format!("The machine was {}.", parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

fn baselines(view: &View) -> String {
    let describe = |baseline: &Baseline| match baseline {
        Baseline::OneThread => "the same code on one processor".to_owned(),
        Baseline::Cpu { cpu } => format!("the same code on CPU {cpu}"),
        Baseline::Separate { name } => format!("“{}”", text::shorten(name, 200)),
        Baseline::FewestProcessors => {
            "the row with the fewest processors, taken as perfectly efficient".to_owned()
        }
    };
    let all: BTreeSet<_> = view.series.iter().map(|view| describe(&view.series.baseline)).collect();
    let named = text::first_few(all.into_iter(), 4, "other");
    format!("Speedup S is relative to {named}, and efficiency is E = S/p.")
}

fn statistic(view: &View) -> String {
    let cells = &view.findings.cells;
    if cells.iter().all(|cell| cell.speedup.interval().is_none()) {
        return "The data allow no intervals, so every figure is an estimate alone.".to_owned();
    }
    let blocks = || cells.iter().map(|cell| cell.blocks);
    let blocks = text::span(blocks().min().unwrap_or(0), blocks().max().unwrap_or(0));
    if is_imported(view.run) {
        return format!(
            "Times are means of {blocks} repetitions for each cell, and intervals (95%) are Welch's \
             t intervals on the logarithm of their ratio, with the repetitions taken as independent."
        );
    }
    let random = view.series.iter().filter(|view| view.series.random_instances);
    let random = Some(text::list(random.map(|view| view.name()))).filter(|names| !names.is_empty());
    let random = random.map(|names| {
        format!(" For {names}, S is the ratio of summed times over the same random instances.")
    });
    format!(
        "Baseline and team were timed together in blocks, {blocks} for each cell. S is the \
         ratio of their mean times, with a 95% t interval on its logarithm that is widened by the \
         drift measured over the run.{}",
        random.unwrap_or_default()
    )
}

fn labels(view: &View) -> String {
    let tolerance = view.findings.tolerance;
    let explored = view.run.blocks.iter().any(|block| block.stage == Stage::Explore);
    format!(
        "A cell is superlinear if E exceeds {} and its interval, where it has one, lies above 1{}.",
        text::number(1.0 + tolerance),
        if explored { ", and fresh blocks confirm it under Holm's correction at 1%" } else { "" },
    )
}
