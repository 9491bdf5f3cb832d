use std::collections::BTreeMap;

use machine::Layouts;
use record::units;

use crate::{
    measuring,
    options::{MachineChoice, Placement},
    output::Printer,
    probe,
    status::Status,
};

/// Show the caches, counters and limits, and each layout's CPUs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  superlin machine --probe
  superlin machine --topology node.xml --threads 8")]
pub struct Args {
    #[command(flatten)]
    machine: MachineChoice,
    #[command(flatten)]
    placement: Placement,
    /// Measure each cache level's capacity, rate, latency and sharing
    #[arg(long, conflicts_with = "topology")]
    probe: bool,
}

pub fn run(args: Args, printer: Printer) -> anyhow::Result<Status> {
    let machine = args.machine.load()?;
    let layouts = Layouts::new(&machine.topology);
    let counts = args.placement.threads.as_ref().map(|threads| threads.counts());
    let teams = layouts.teams(args.placement.layouts(), counts.as_deref())?;
    let probed = args.probe.then(|| {
        let _claims = measuring::claim(&teams);
        probe::machine(&machine, &teams)
    });
    let probe = probed.transpose()?;
    let free_bytes = machine.origin.is_a_host().then(machine::free_bytes).transpose()?;
    // Of the largest count, which with `--threads P` is the only one.
    let largest = teams.last().map_or(1, |team| team.threads);
    let cpus = args
        .placement
        .layouts()
        .iter()
        .filter_map(|&layout| Some((layout, layouts.cpus(layout, largest).ok()?)));
    let document = serde_json::json!({
        "machine": machine,
        "free_bytes": free_bytes,
        "layouts": cpus.collect::<BTreeMap<_, _>>(),
        "teams": teams,
        "probe": probe,
    });
    printer.show(&document, || {
        let memory = free_bytes.map(|bytes| {
            format!("\nMemory that is free and allowed: {}", units::bytes(bytes as f64))
        });
        report::machine_summary(&machine, &teams, probe.as_ref()) + &memory.unwrap_or_default()
    })?;
    Ok(Status::Done)
}
