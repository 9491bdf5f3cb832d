//! Keeps teams off the cores that other processes hold.

use machine::{CpuClaim, Layouts};
use record::{Machine, Team};

use crate::options::{Measuring, Placement};

/// The CPUs to avoid: those of a run that is resumed, or else those that are busy now.
pub fn taken_cpus(options: &Measuring, machine: &Machine) -> anyhow::Result<Vec<u32>> {
    if let Some(folder) = &options.resume {
        return Ok(record::Run::open(folder)?.header.plan.taken_cpus);
    }
    let cpus: Vec<u32> = machine.topology.cpus.iter().map(|cpu| cpu.id).collect();
    // Shards must agree on their teams, and another superlin is waited for.
    let has_choice = cpus.len() > 2
        && options.shard.is_none()
        && cpus.iter().all(|&cpu| CpuClaim::try_new(cpu).is_some());
    Ok(if has_choice { machine::taken_cpus(&cpus) } else { Vec::new() })
}

/// The teams of the idle cores. A count that was asked for and needs more still gets them.
pub fn teams(placement: &Placement, machine: &Machine, taken: &[u32]) -> anyhow::Result<Vec<Team>> {
    let idle = Machine { topology: machine.topology.without(taken), ..machine.clone() };
    // With explicit layouts, too few idle cores are an error and no reason to use SMT siblings.
    let explicit =
        Placement { threads: placement.threads.clone(), layouts: placement.layouts().to_vec() };
    explicit.teams(&idle).or_else(|_| {
        let mut teams = placement.teams(machine)?;
        let idle_layouts = Layouts::new(&idle.topology);
        for team in teams.iter_mut().filter(|team| team.coincides.is_empty()) {
            if let Some(layout) = team.layout.filter(|layout| explicit.layouts.contains(layout))
                && let Ok(cpus) = idle_layouts.cpus(layout, team.threads)
            {
                team.cpus = cpus;
            }
        }
        Ok(teams)
    })
}
