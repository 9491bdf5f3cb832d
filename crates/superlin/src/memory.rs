//! Whether a kernel's size fits, before anything is measured.

use std::collections::BTreeSet;

use kernel::AnyKernel;
use machine::Pool;
use measure::MAX_MEMORY_FRACTION;
use record::{Machine, Plan, units};

pub struct Room {
    free_bytes: f64,
    /// Of the NUMA node that has least, since any may have to hold both sides.
    node_bytes: f64,
    /// All cache of the team that has most.
    cache_bytes: u64,
}

impl Room {
    pub fn for_plan(plan: &Plan, machine: &Machine) -> Result<Self, machine::Error> {
        let topology = &machine.topology;
        let nodes: BTreeSet<u32> =
            plan.cpus().iter().filter_map(|&id| topology.cpu(id)?.node).collect();
        let least = nodes.into_iter().filter_map(machine::free_bytes_of_node).min();
        let caches = plan.teams.iter().map(|team| topology.total_capacity(&team.cpus));
        Ok(Self {
            free_bytes: machine::free_bytes()? as f64,
            node_bytes: least.map_or(f64::INFINITY, |bytes| bytes as f64),
            cache_bytes: caches.max().unwrap_or(0),
        })
    }

    /// What is lacking, if the size does not fit.
    pub fn require(&self, kernel: &dyn AnyKernel, size: u64) -> Result<(), String> {
        let needed = Pool::bytes_needed(kernel.memory_of(size as usize, self.cache_bytes));
        let limit = if needed > MAX_MEMORY_FRACTION * self.free_bytes {
            let free = units::bytes(self.free_bytes);
            format!("{:.0}% of the {free} that is free and allowed", 100.0 * MAX_MEMORY_FRACTION)
        } else if needed > self.node_bytes {
            format!("the {} that one NUMA node has free", units::bytes(self.node_bytes))
        } else {
            return Ok(());
        };
        let needed = units::bytes(needed);
        Err(format!("needs {needed} for both sides and their draws of pages, over {limit}"))
    }
}
