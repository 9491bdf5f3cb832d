//! What a footprint means for a team's caches.

use record::{CellId, Footprint, Header, Pages, Reuse, Team, Topology};

/// As many as Linux can be built for.
const MOST_CPUS: usize = 8192;

/// One cache level, as the baseline and a team see it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reach {
    pub level: u8,
    /// The capacity of one instance.
    pub bytes: f64,
    /// Instances that the team uses.
    pub instances: usize,
    /// The share of the team under the most crowded instance.
    pub share: f64,
}

impl Reach {
    /// From L1 outwards.
    pub fn of(topology: &Topology, team: &Team) -> Vec<Self> {
        let cpus = &team.cpus;
        // Searching the list would be quadratic, for each of perhaps a thousand teams.
        let mut in_team = [false; MOST_CPUS];
        cpus.iter()
            .filter(|&&id| (id as usize) < MOST_CPUS)
            .for_each(|&id| in_team[id as usize] = true);
        let reach = topology.levels().into_iter().filter_map(|level| {
            let used = topology.caches.iter().filter(|cache| cache.level == level).map(|cache| {
                let members =
                    cache.cpus.iter().filter(|&&id| in_team.get(id as usize) == Some(&true));
                (cache.bytes as f64, members.count() as f64 / cpus.len() as f64)
            });
            let used: Vec<(f64, f64)> = used.filter(|(_, share)| *share > 0.0).collect();
            let &(bytes, share) = used.iter().max_by(|a, b| (a.1 / a.0).total_cmp(&(b.1 / b.0)))?;
            Some(Self { level, bytes, instances: used.len(), share })
        });
        let mut reaches: Vec<Self> = reach.collect();
        if let Some((last, caches)) = reaches.last_mut().zip(team.host_caches) {
            last.instances = caches as usize;
            last.share = cpus.len().div_ceil(last.instances) as f64 / cpus.len() as f64;
        }
        reaches
    }

    /// Bytes that pass through the most crowded instance.
    pub fn load(&self, footprint: &Footprint, size: f64) -> f64 {
        footprint.bytes_of_share(size, self.share)
    }

    /// Whether the team's extra instances take a real part of the data off each one.
    pub fn relieves(&self, footprint: &Footprint, size: f64) -> bool {
        footprint.reuse != Reuse::Once && self.load(footprint, size) < 0.9 * footprint.bytes(size)
    }
}

/// The share of a pass's lines that miss a cache of `capacity` bytes. A loop that cycles through
/// its data is the worst case for LRU: it misses on every line or on none.
pub fn miss_share(footprint: &Footprint, load: f64, capacity: f64) -> f64 {
    f64::from(footprint.reuse == Reuse::Once || load > capacity)
}

/// The outermost level in which a matrix column would fit, but for the few sets that it maps to.
pub fn conflict_level(header: &Header, cell: CellId) -> Option<u8> {
    let size = cell.size.filter(|_| header.plan.series[cell.series].walks_columns)?;
    let cpu = header.plan.teams[cell.team].cpus.first()?;
    // Address bits above the page's are scrambled by the page tables.
    let pages = header.machine.as_ref()?.page_bytes.unwrap_or([4096, 2 << 20]);
    let page_bytes = pages[usize::from(header.plan.pages == Pages::Huge)];
    let caches =
        header.machine.as_ref()?.topology.caches.iter().filter(|cache| cache.cpus.contains(cpu));
    let overloaded = caches.filter(|cache| {
        let (line, way_bytes) =
            (u64::from(cache.line_bytes), cache.bytes / u64::from(cache.ways.unwrap_or(u32::MAX)));
        let alignment =
            (1_u64 << (size.trailing_zeros() + 3).min(63)).min(way_bytes).min(page_bytes);
        alignment > line && size <= cache.bytes / line && size > cache.bytes / alignment
    });
    overloaded.map(|cache| cache.level).max()
}
