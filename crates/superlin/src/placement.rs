//! From `--threads` and `--layouts` to teams of CPUs.

use machine::Layouts;
use record::{Layout, Machine, Team};

use crate::{options::Numbers, output, status::wrong_usage};

/// Which teams.
#[derive(clap::Args, Default, PartialEq)]
pub struct Placement {
    /// Thread counts, such as 2,4,8 or 2..64 [default: powers of two, and all cores]
    #[arg(long, value_name = "LIST")]
    pub threads: Option<Numbers>,
    /// Any of tight, loose, smt and mixed [default: tight,loose; mixed or smt for larger counts]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub layouts: Vec<Layout>,
}

impl Placement {
    pub fn layouts(&self) -> &[Layout] {
        if self.layouts.is_empty() { &[Layout::Tight, Layout::Loose] } else { &self.layouts }
    }

    /// Teams of two or more threads; one thread is the baseline, which is always measured.
    pub fn teams(&self, machine: &Machine) -> anyhow::Result<Vec<Team>> {
        if machine.topology.cpus.len() < 2 {
            return Err(wrong_usage(
                "only one core may be used here, and a speedup needs two; widen the affinity mask (taskset, or Slurm's --cpus-per-task)",
            ));
        }
        let counts = self.threads.as_ref().map(Numbers::counts);
        let mut teams = self.place_counts(&Layouts::new(&machine.topology), counts.as_deref())?;
        teams.retain(|team| team.threads > 1);
        if let Some(quota) = machine.cpu_quota
            && counts.is_none()
            && quota >= 2.0
            && teams.extract_if(.., |team| f64::from(team.threads) > quota).count() > 0
        {
            output::warn(format_args!(
                "teams beyond the cgroup's quota of {quota} CPUs are left out; raise it to include them"
            ));
        }
        if teams.is_empty() {
            return Err(wrong_usage(
                "a speedup needs at least two threads; one thread is the baseline, which is always measured",
            ));
        }
        Ok(teams)
    }

    /// Layouts that the user named are never replaced. The default ones are, for a count that they
    /// cannot hold.
    pub fn place_counts(
        &self,
        layouts: &Layouts,
        thread_counts: Option<&[u32]>,
    ) -> Result<Vec<Team>, machine::Error> {
        if !self.layouts.is_empty() {
            return layouts.teams(&self.layouts, thread_counts);
        }
        let default_counts =
            machine::default_thread_counts(layouts.get_max_threads(Layout::Tight).max(2));
        let mut teams = Vec::new();
        for &threads in thread_counts.unwrap_or(&default_counts) {
            teams.extend(place_with_fallback(layouts, self.layouts(), threads)?);
        }
        Ok(teams)
    }
}

/// The teams of `threads` in the `preferred` layouts or, with a warning, on the CPUs that exist.
pub fn place_with_fallback(
    layouts: &Layouts,
    preferred: &[Layout],
    threads: u32,
) -> Result<Vec<Team>, machine::Error> {
    let selected = layouts.select_layouts(preferred, threads)?;
    let teams = layouts.teams(&selected, Some(&[threads]))?;
    if let (&[layout], [team]) = (&selected[..], &teams[..])
        && !preferred.contains(&layout)
    {
        let hardware = match layout {
            Layout::Smt => "SMT siblings",
            Layout::Mixed => "cores of different speeds",
            Layout::Tight | Layout::Loose => "cores of one kind",
        };
        output::warn(format_args!(
            "{threads} threads do not fit the {} layout here, so they run on {hardware}: CPUs {} (layout {layout})",
            preferred[0],
            report::text::cpu_list(&team.cpus),
        ));
    }
    Ok(teams)
}

/// A launcher picks its own CPUs. These stand for them in CPU locks and cache sums, and are empty
/// where the ranks span several nodes.
pub fn list_launcher_cpus(layouts: &Layouts, processor_count: u32) -> Vec<u32> {
    let on_cores = |layout| layouts.cpus(layout, processor_count).ok();
    on_cores(Layout::Tight).or_else(|| on_cores(Layout::Mixed)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_machine(description: &str) -> Machine {
        Machine { topology: machine::synthetic(description).unwrap(), ..Machine::default() }
    }

    /// CPUs 0 to 3 are two P-cores with SMT, and 4 to 11 are E-cores.
    fn create_hybrid_machine() -> Machine {
        let mut machine = create_machine("l3:1(size=12MiB) core:12 pu:1");
        for cpu in &mut machine.topology.cpus {
            match cpu.id {
                ..4 => cpu.core = cpu.id / 2,
                _ => cpu.kind = 1,
            }
        }
        machine
    }

    fn place(machine: &Machine, threads: &str, layouts: &[Layout]) -> anyhow::Result<Vec<Team>> {
        Placement { threads: threads.parse().ok(), layouts: layouts.to_vec() }.teams(machine)
    }

    #[test]
    fn single_core_with_two_hardware_threads_gets_an_smt_team() {
        for threads in ["2", ""] {
            let teams = place(&create_machine("core:1 pu:2"), threads, &[]).unwrap();
            assert_eq!(teams, [Team::pinned(Layout::Smt, vec![0, 1])]);
        }
    }

    #[test]
    fn hybrid_machine_uses_fast_cores_then_all_cores_then_siblings() {
        let teams = place(&create_hybrid_machine(), "2,8,12", &[]).unwrap();
        let placements = Vec::from_iter(teams.into_iter().map(|team| (team.layout, team.cpus)));
        let expected = [
            (Some(Layout::Tight), vec![0, 2]),
            (Some(Layout::Mixed), vec![0, 2, 4, 5, 6, 7, 8, 9]),
            (Some(Layout::Smt), Vec::from_iter(0..12)),
        ];
        assert_eq!(placements, expected);
        assert_eq!(place(&create_hybrid_machine(), "", &[]).unwrap().len(), 1);
    }

    #[test]
    fn refusal_gives_advice_that_applies() {
        let get_refusal = |threads, layouts| {
            place(&create_hybrid_machine(), threads, layouts).unwrap_err().to_string()
        };
        assert!(get_refusal("8", &[Layout::Tight]).ends_with("leave out --layouts"));
        assert!(get_refusal("13", &[]).contains("usable CPUs is 12"));
    }

    #[test]
    fn busy_cores_are_preferred_to_idle_siblings() {
        let placement = Placement { threads: "4".parse().ok(), layouts: Vec::new() };
        let teams = crate::idle::teams(&placement, &create_machine("core:4 pu:2"), &[0, 1]);
        assert_eq!(teams.unwrap()[0].cpus, [0, 2, 4, 6]);
    }
}
