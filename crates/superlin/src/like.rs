//! A stored run's plan, laid out on this machine.

use std::{collections::BTreeSet, path::Path};

use machine::Layouts;
use record::{Machine, Plan, Run, Team};

use crate::{
    input,
    options::Measuring,
    placement::{list_launcher_cpus, place_with_fallback},
};

/// Its series are as stored, and the caller checks them.
pub fn plan(folder: &Path, options: &Measuring, machine: &Machine) -> anyhow::Result<Plan> {
    let run = Run::open(input::run_folder(folder).unwrap_or(folder))?;
    let (mut plan, layouts) = (run.header.plan, Layouts::new(&machine.topology));
    // Sizes that a sweep added are then in both runs, and need no interpolation. Several teams each
    // added their own, which together would be too many.
    if plan.refine && plan.teams.len() == 1 {
        plan.refine = false;
        for (index, series) in plan.series.iter_mut().enumerate() {
            let timed = run
                .blocks
                .iter()
                .filter(|block| block.cell.series == index)
                .filter_map(|block| block.cell.size);
            series.sizes =
                BTreeSet::from_iter(timed.chain(series.sizes.clone())).into_iter().collect();
        }
    }
    let mut teams: Vec<Team> = Vec::new();
    let counts = |team: &Team| (team.threads, team.ranks, team.copies);
    for stored in plan.teams.chunk_by(|a, b| counts(a) == counts(b)) {
        let (first, processors) = (&stored[0], stored[0].processors() as u32);
        let requested = stored.iter().flat_map(|team| team.layout.iter().chain(&team.coincides));
        match Vec::from_iter(requested.copied()).as_slice() {
            [] => {
                teams.push(Team { cpus: list_launcher_cpus(&layouts, processors), ..first.clone() })
            }
            requested => {
                let placed = place_with_fallback(&layouts, requested, processors)?.into_iter();
                teams.extend(placed.map(|team| Team {
                    threads: first.threads,
                    copies: first.copies,
                    ..team
                }));
            }
        }
    }
    Ok(options.plan(Plan { teams, taken_cpus: Vec::new(), ..plan }))
}
