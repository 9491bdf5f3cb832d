//! The processor counts at which a curve leaves a socket, the physical cores or the node.

use std::collections::BTreeSet;

use record::{Counted, Cpu, Layout, Team, Topology, named_enum};

use super::curves::Curve;

/// The throughput that an SMT sibling adds, as a fraction of a core. Design curves that scaled
/// well up to their core count gained 15% to 25% from a second thread on every core.
const SMT_YIELD: f64 = 0.3;

named_enum! {
    /// What a larger processor count starts to use.
    Boundary {
        /// A second socket.
        Socket = "socket",
        /// SMT siblings, or the slower cores of a hybrid CPU.
        Smt = "smt",
        /// A second node for ranks, or a larger machine for threads.
        Node = "node",
    }
}

/// How many of one curve's processors fit in each part of the machine.
#[derive(Debug, Clone, Copy)]
pub struct CoreCounts {
    /// In the first socket that is filled; `per_node` where the layout spreads over all sockets.
    per_socket: f64,
    /// Before processors have to use SMT siblings or slower cores.
    full_speed: f64,
    per_node: f64,
    /// The curve varies its ranks, and so can continue on further nodes.
    is_distributed: bool,
}

impl CoreCounts {
    /// None if the curve counts nodes or GPUs, or the topology has no CPU.
    pub fn from_topology(topology: &Topology, teams: &[Team], curve: &Curve) -> Option<Self> {
        if curve.series.counted != Counted::Processors {
            return None;
        }
        let pinned = teams.iter().filter(|team| team.layout == curve.layout);
        let pinned = pinned.flat_map(|team| &team.cpus).filter_map(|&id| topology.cpu(id));
        let kinds: BTreeSet<u32> = pinned.map(|cpu| cpu.kind).collect();
        let usable =
            topology.cpus.iter().filter(|cpu| kinds.is_empty() || kinds.contains(&cpu.kind));
        let mut usable: Vec<&Cpu> = usable.collect();
        // The `smt` layout uses siblings from the start; all others take one CPU of each core.
        if curve.layout != Some(Layout::Smt) {
            usable.sort_by_key(|cpu| cpu.core);
            usable.dedup_by_key(|cpu| cpu.core);
        }
        usable.sort_by_key(|cpu| cpu.package);
        let largest_socket =
            usable.chunk_by(|a, b| a.package == b.package).map(<[_]>::len).max()?;
        // MPI launchers fill the cores of a node and then take another node.
        let is_distributed = curve.points.iter().any(|point| point.split.ranks > 1.0);
        let per_node = if is_distributed { usable.len() } else { topology.cpus.len() };
        let fills_sockets = curve.layout != Some(Layout::Loose) && largest_socket < usable.len();
        Some(Self {
            per_socket: if fills_sockets { largest_socket } else { per_node } as f64,
            full_speed: usable.len() as f64,
            per_node: per_node as f64,
            is_distributed,
        })
    }

    /// The boundaries between the largest measured count and `p`, each with the last count before
    /// it. The measurements already include the effect of a boundary below `max_measured`.
    pub fn list_crossed(self, max_measured: f64, p: f64) -> Vec<(Boundary, f64)> {
        let inner = [(Boundary::Socket, self.per_socket), (Boundary::Smt, self.full_speed)];
        (inner.into_iter().filter(|&(_, count)| count < self.per_node))
            .chain([(Boundary::Node, self.per_node)])
            .filter(|(_, count)| (max_measured..p).contains(count))
            .collect()
    }

    /// The number of full-speed cores with the throughput of `p` processors. Beyond one node, the
    /// proportion of SMT siblings is that of a full node.
    pub fn to_effective_cores(self, p: f64) -> f64 {
        let on_node = p.min(self.per_node);
        let siblings = (on_node - self.full_speed).max(0.0);
        p * (1.0 - (1.0 - SMT_YIELD) * siblings / on_node)
    }

    /// The most processors that the program can use without a different machine.
    pub fn max_processors(self) -> f64 {
        if self.is_distributed { f64::INFINITY } else { self.per_node }
    }
}
