use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The CPUs that may be used and the caches above them, without anything that names the host.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Topology {
    /// Sorted by `id`.
    pub cpus: Vec<Cpu>,
    /// Data and unified caches, one entry per instance.
    pub caches: Vec<Cache>,
}

/// One hardware thread.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cpu {
    /// The operating system's number.
    pub id: u32,
    /// Equal for SMT siblings, and unique across packages.
    pub core: u32,
    pub package: u32,
    /// The operating system's number of the local NUMA node, if there is a usable one.
    pub node: Option<u32>,
    /// 0 is the fastest kind of core.
    pub kind: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cache {
    pub level: u8,
    pub bytes: u64,
    pub line_bytes: u32,
    pub ways: Option<u32>,
    pub cpus: Vec<u32>,
}

impl Topology {
    pub fn cpu(&self, id: u32) -> Option<&Cpu> {
        self.cpus.binary_search_by_key(&id, |cpu| cpu.id).ok().map(|index| &self.cpus[index])
    }

    pub fn without(&self, cpus: &[u32]) -> Self {
        let mut rest = self.clone();
        rest.cpus.retain(|cpu| !cpus.contains(&cpu.id));
        rest.caches.retain_mut(|cache| {
            cache.cpus.retain(|id| !cpus.contains(id));
            !cache.cpus.is_empty()
        });
        rest
    }

    /// Cache levels that exist, from L1 outwards.
    pub fn levels(&self) -> Vec<u8> {
        let levels: std::collections::BTreeSet<u8> = self.caches.iter().map(|c| c.level).collect();
        levels.into_iter().collect()
    }

    /// The caches of one level that serve at least one of `cpus`.
    pub fn caches_of<'a>(&'a self, level: u8, cpus: &'a [u32]) -> impl Iterator<Item = &'a Cache> {
        self.caches.iter().filter(move |cache| {
            cache.level == level && cache.cpus.iter().any(|c| cpus.contains(c))
        })
    }

    /// Bytes of one cache level within reach of `cpus`.
    pub fn capacity(&self, level: u8, cpus: &[u32]) -> u64 {
        self.caches_of(level, cpus).map(|cache| cache.bytes).sum()
    }

    /// Bytes of all levels within reach of `cpus`.
    pub fn total_capacity(&self, cpus: &[u32]) -> u64 {
        self.levels().into_iter().map(|level| self.capacity(level, cpus)).sum()
    }
}
