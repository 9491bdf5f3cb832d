//! The grid of ranks or copies by threads.

use machine::Layouts;
use program::named::file_name;
use record::{Command, Machine, Team};

use crate::{
    options::{Numbers, Placement},
    output,
    placement::list_launcher_cpus,
    status::wrong_usage,
};

const HOST_OPTIONS: [&str; 6] = ["H", "host", "hosts", "hostfile", "machinefile", "f"];
/// Set inside a batch job, whose other nodes a launcher finds by itself.
const NODE_LISTS: [&str; 3] = ["PBS_NODEFILE", "LSB_HOSTS", "PE_HOSTFILE"];
const MOST_TEAMS: usize = 1000;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Several processes")]
pub struct Grid {
    /// Rank counts for {ranks} in a launcher's command, each with every count of --threads
    #[arg(long, value_name = "LIST", conflicts_with_all = ["copies", "layouts"])]
    pub ranks: Option<Numbers>,
    /// Copies to run at once, each with every count of --threads [default threads: cores / copies]
    #[arg(long, value_name = "LIST")]
    copies: Option<Numbers>,
}

impl Grid {
    pub fn teams(
        &self,
        placement: &Placement,
        command: &Command,
        machine: &Machine,
    ) -> anyhow::Result<Vec<Team>> {
        let Some(counts) = self.ranks.as_ref().or(self.copies.as_ref()).map(Numbers::counts) else {
            return placement.teams(machine);
        };
        let layouts = Layouts::new(&machine.topology);
        let max_threads = placement.layouts().iter().map(|&layout| layouts.get_max_threads(layout));
        let default_cores = max_threads.max().unwrap_or(0) as u32;
        // As with `--threads`, the default layouts fall back on slower cores. A grid uses SMT
        // siblings only where there is no second core.
        let cores = match placement.layouts.is_empty() {
            true => layouts.count_cores().max(machine.topology.cpus.len().min(2)) as u32,
            false => default_cores,
        };
        let threads = placement.threads.as_ref().map(Numbers::counts);
        let mut grid: Vec<(u32, u32)> = match threads {
            Some(threads) => {
                counts.iter().flat_map(|&k| threads.iter().map(move |&t| (k, t))).collect()
            }
            None if self.ranks.is_some() => counts.iter().map(|&ranks| (ranks, 1)).collect(),
            None => [1].iter().chain(&counts).map(|&k| (k, (default_cores / k).max(1))).collect(),
        };
        grid.dedup();
        let limit = if self.ranks.is_some() && spans_nodes(command) { u32::MAX } else { cores };
        let fits = |&(count, threads): &(u32, u32)| {
            count.checked_mul(threads).is_some_and(|processors| processors <= limit)
        };
        let (mut grid, beyond): (Vec<_>, Vec<_>) = grid.into_iter().partition(fits);
        grid.retain(|&team| team != (1, 1));
        if !(1..=MOST_TEAMS).contains(&grid.len()) {
            return Err(wrong_usage(format!(
                "the grid must have from 1 to {MOST_TEAMS} teams of 2 to {cores} cores, and has {}; change --ranks, --copies or --threads",
                grid.len()
            )));
        }
        if let Some((count, threads)) = beyond.first() {
            output::warn(format_args!(
                "teams of more than the {cores} cores here are left out, such as {count} x {threads}"
            ));
        }
        let mut teams = Vec::new();
        for (count, threads) in grid {
            if self.ranks.is_some() {
                let cpus = list_launcher_cpus(&layouts, count * threads);
                teams.push(Team { ranks: count, cpus, ..Team::of_threads(threads) });
            } else {
                let placed = placement.place_counts(&layouts, Some(&[count * threads]))?;
                teams.extend(placed.into_iter().map(|team| Team {
                    copies: count,
                    threads,
                    ..team
                }));
            }
        }
        teams.sort_by_key(|team| team.processors() as u64);
        Ok(teams)
    }
}

/// Whether the launcher may use more than this machine.
fn spans_nodes(command: &Command) -> bool {
    let names_hosts = |argument: &String| {
        let option = argument.strip_prefix('-').map(|rest| rest.trim_start_matches('-'));
        option
            .and_then(|option| option.split('=').next())
            .is_some_and(|o| HOST_OPTIONS.contains(&o))
    };
    command.arguments.iter().any(|argument| file_name(argument) == "srun" || names_hosts(argument))
        || NODE_LISTS.iter().any(|name| std::env::var_os(name).is_some())
        || std::env::var("SLURM_JOB_NUM_NODES").is_ok_and(|nodes| nodes != "1")
}
