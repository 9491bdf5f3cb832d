//! A simulated machine and the plan that is measured on it.

use machine::Layouts;
use planner::default_plan;
use record::{CellId, Header, Layout, Machine, Origin, Plan, Side, Topology, Variant};

use crate::{
    hierarchy,
    noise::Noise,
    truth::{Case, Truth},
};

/// Patterns for [`Fault::SmtContention`]: the fraction of baseline samples that met contention in each
/// second of five sweeps on a Xeon (Skylake-SP) guest, and of one on an EPYC (Zen 3) guest.
pub const RECORDED_CONTENTION: [&str; 6] = [
    "00000000000000000000010000002301012000000010101014",
    "798769765655113141002001127110697767876947000101",
    "2210011118899998908494001612901102600232416500415",
    "13310248792026899999788999999779999997555799999995",
    "82288976799999997999999999999999999999999999965",
    "669597479997685697687779999999988899639566255454400",
];

/// Each changes the times, and leaves the evidence that it would on a real machine.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// A process runs on an idle core for this fraction of every 7 s, and evicts the baseline's data.
    BackgroundLoad(f64),
    Quota,
    /// The baseline's pages stay on node 0 when its core changes.
    RemoteBaseline,
    /// Another process holds `cpu` for the first `until` seconds.
    BusyCore {
        cpu: u32,
        until: f64,
    },
    /// A load of this many CPUs moves among the cores' SMT siblings.
    Desktop(f64),
    /// The host runs the team's vCPUs on SMT siblings.
    VcpusShareCores,
    /// One digit for each second, repeated: the probability, from 0 for never to 9 for always, that
    /// contention slows a core by 20% to 80% in a sample.
    SmtContention(&'static str),
}

pub struct Simulation {
    pub header: Header,
    pub truth: Box<dyn Fn(&Case) -> Truth>,
    pub noise: Noise,
    pub fault: Fault,
    /// Over the clock of one busy core. It is reached with half of the cores busy.
    pub all_core_clock: f64,
    /// The placements that a virtual machine's host cycles through; empty on bare metal.
    pub placements: Vec<VcpuPlacement>,
}

/// Where a host puts the vCPUs, whatever topology the guest shows.
pub struct VcpuPlacement {
    pub topology: Topology,
    /// The mean time until the next placement.
    pub mean_seconds: f64,
}

impl Simulation {
    /// The default sweep of the named built-in kernels, on a machine in hwloc's notation.
    pub fn new(topology: &str, kernels: &[&str], truth: impl Fn(&Case) -> Truth + 'static) -> Self {
        let topology = machine::synthetic(topology).expect("the description is valid");
        let teams = Layouts::new(&topology)
            .teams(&[Layout::Tight, Layout::Loose], None)
            .expect("defaults fit");
        let mut series = Vec::from_iter(kernels::all().iter().map(|kernel| kernel.describe()));
        series.retain(|series| kernels.is_empty() || kernels.contains(&series.name.as_str()));
        let budget_seconds = default_plan::get_budget_seconds(teams.len());
        let mut plan = Plan { series, budget_seconds, teams, refine: true, ..Plan::default() };
        default_plan::assign_sizes(&mut plan, &topology);
        let machine = Machine {
            cpu_model: "simulated CPU".to_owned(),
            origin: Origin::Simulated,
            topology,
            ..Machine::default()
        };
        let barriers = plan.teams.iter().map(|team| hierarchy::barrier_seconds(team.processors()));
        let probe = Some(record::Probe { levels: Vec::new(), barrier_seconds: barriers.collect() });
        let header = Header { machine: Some(machine), probe, ..Header::new(plan) };
        Self {
            header,
            truth: Box::new(truth),
            noise: Noise::BUSY_HOST,
            fault: Fault::None,
            all_core_clock: 1.0,
            placements: Vec::new(),
        }
    }

    pub fn topology(&self) -> &Topology {
        &self.header.machine.as_ref().expect("it has a machine").topology
    }

    pub(crate) fn count_cores(&self) -> f64 {
        self.topology().cpus.len() as f64
    }

    pub(crate) fn create_case<'a>(
        &'a self,
        cell: CellId,
        variant: Variant,
        side: Side,
        cpus: &'a [u32],
    ) -> Case<'a> {
        let busy = ((cpus.len() - 1) as f64 / (self.count_cores() / 2.0 - 1.0).max(1.0)).min(1.0);
        Case {
            topology: self.topology(),
            series: &self.header.plan.series[cell.series],
            team: &self.header.plan.teams[cell.team],
            size: cell.size.unwrap_or(0) as f64,
            variant,
            side,
            cpus,
            clock: 1.0 + busy * (self.all_core_clock - 1.0),
        }
    }

    /// The plain variant's E in the long run, without faults.
    pub fn true_efficiency(&self, curve: &analysis::Curve, size: f64) -> f64 {
        let plan = &self.header.plan;
        let series = plan.series.iter().position(|series| series.name == curve.series);
        let series = series.expect("it is in the plan");
        let placed =
            |team| analysis::host_layouts::placed_team(&self.header, team, curve.host_caches);
        let has_curve =
            |&team: &usize| analysis::Curve::new(&plan.series[series], &placed(team)) == *curve;
        let team = (0..plan.teams.len()).find(has_curve).expect("it is in the plan");
        let cpus = &plan.teams[team].cpus;
        let mut topologies = self.placements.iter().map(|placement| &placement.topology);
        let count_llcs = |topology: &Topology| topology.caches_of(3, cpus).count() as u32;
        let topology = topologies.find(|topology| Some(count_llcs(topology)) == curve.host_caches);
        let topology = topology.unwrap_or(self.topology());
        let seconds = |side, cpus: &[u32]| {
            let case =
                self.create_case(CellId { series, team, size: None }, Variant::Plain, side, cpus);
            (self.truth)(&Case { size, topology, ..case }).seconds()
                * self.noise.compute_mean_factor(cpus.len())
        };
        seconds(Side::Baseline, &cpus[..1]) / seconds(Side::Team, cpus) / cpus.len() as f64
    }
}
