//! Which CPUs a team of p threads gets.

use std::collections::BTreeMap;

use record::{Layout, Team, Topology};

use crate::Error;

/// Packages, NUMA nodes, L3s and L2s, in the order in which they matter.
const RANKS: usize = 4;
/// How many of each rank are used, and then how unevenly.
type Cost = [i32; 2 * RANKS];

/// Cores that share one package, node or cache.
struct Domain {
    /// The position in [`Cost`].
    rank: usize,
    cpus: Vec<u32>,
}

/// The best CPUs for every count, at the count's position. Ties go to the lowest numbers.
type Choices = Vec<(Cost, Vec<u32>)>;

/// Every layout of one topology.
pub struct Layouts<'a> {
    topology: &'a Topology,
    domains: Vec<Domain>,
    tight: Choices,
    loose: Choices,
}

/// Powers of two up to `cores`, and `cores` itself.
pub fn default_thread_counts(cores: usize) -> Vec<u32> {
    let powers = (1..).map(|power| 1 << power).take_while(|&count| count < cores as u32);
    powers.chain((cores > 1).then_some(cores as u32)).collect()
}

impl<'a> Layouts<'a> {
    pub fn new(topology: &'a Topology) -> Self {
        // A lone prime core makes no team, so the next kind is taken.
        let kinds = cores_by_kind(topology).into_iter();
        let cores = kinds.min_by_key(|cores| cores.len() < 2).unwrap_or_default();
        let mut domains = domains(topology);
        domains.sort_by_key(|domain| domain.cpus.len());
        let [tight, loose] = [1, -1].map(|sign| best_choices(&cores, &domains, sign));
        Self { topology, domains, tight, loose }
    }

    /// The largest team of a layout; 0 where the machine lacks what the layout is about.
    pub fn get_max_threads(&self, layout: Layout) -> usize {
        match layout {
            Layout::Tight | Layout::Loose => self.tight.len() - 1,
            Layout::Smt if self.count_cores() < self.topology.cpus.len() => {
                self.topology.cpus.len()
            }
            Layout::Smt => 0,
            Layout::Mixed if cores_by_kind(self.topology).len() > 1 => self.count_cores(),
            Layout::Mixed => 0,
        }
    }

    /// Of all kinds.
    pub fn count_cores(&self) -> usize {
        cores_by_kind(self.topology).iter().map(Vec::len).sum()
    }

    /// Those of `preferred` that have `threads` CPUs. If none has, the closest layout that does:
    /// cores of one kind, then cores of every kind, then SMT siblings.
    pub fn select_layouts(&self, preferred: &[Layout], threads: u32) -> Result<Vec<Layout>, Error> {
        self.check_cpu_count(threads)?;
        let has_cpus = |layout: &Layout| self.get_max_threads(*layout) >= threads as usize;
        let mut layouts = Vec::from_iter(preferred.iter().copied().filter(has_cpus));
        if layouts.is_empty() {
            layouts.extend([Layout::Tight, Layout::Mixed, Layout::Smt].into_iter().find(has_cpus));
        }
        Ok(layouts)
    }

    fn check_cpu_count(&self, threads: u32) -> Result<(), Error> {
        let cpu_count = self.topology.cpus.len();
        if threads as usize > cpu_count {
            return Err(Error::TooFewCpus { threads, cpu_count });
        }
        Ok(())
    }

    pub fn cpus(&self, layout: Layout, threads: u32) -> Result<Vec<u32>, Error> {
        self.check_cpu_count(threads)?;
        let count = threads as usize;
        let max_threads = self.get_max_threads(layout);
        if count > max_threads {
            return Err(Error::LayoutTooSmall { threads, layout, max_threads });
        }
        let mut cpus = match layout {
            Layout::Tight => self.tight[count].1.clone(),
            Layout::Loose => self.loose[count].1.clone(),
            Layout::Smt => self.list_smt_cpus(count),
            Layout::Mixed => {
                let kinds = cores_by_kind(self.topology);
                (0..count)
                    .flat_map(|turn| kinds.iter().filter_map(move |kind| kind.get(turn).copied()))
                    .collect()
            }
        };
        cpus.truncate(count);
        cpus.sort_unstable();
        Ok(cpus)
    }

    /// One team per layout and count, except that layouts with equivalent CPUs share a team.
    /// Without `counts`, each layout goes up to its own limit.
    pub fn teams(&self, layouts: &[Layout], counts: Option<&[u32]>) -> Result<Vec<Team>, Error> {
        let mut teams: Vec<Team> = Vec::new();
        let widest = layouts.iter().map(|&layout| self.get_max_threads(layout)).max().unwrap_or(0);
        for &layout in layouts {
            let most = self.get_max_threads(layout);
            let usual = if most == 0 { vec![2] } else { default_thread_counts(most) };
            let counts = counts.unwrap_or(&usual);
            // A count beyond this layout is no error if another takes it and this one has its own.
            let has_own = counts.iter().any(|&threads| threads as usize <= most);
            let others_take =
                |threads: u32| has_own && (most + 1..=widest).contains(&(threads as usize));
            for &threads in counts.iter().filter(|&&threads| !others_take(threads)) {
                let cpus = self.cpus(layout, threads)?;
                let shape = self.shape(&cpus);
                match teams
                    .iter_mut()
                    .find(|team| team.threads == threads && self.shape(&team.cpus) == shape)
                {
                    Some(team)
                        if team.layout == Some(layout) || team.coincides.contains(&layout) => {}
                    Some(team) => team.coincides.push(layout),
                    None => teams.push(Team::pinned(layout, cpus)),
                }
            }
        }
        teams.sort_by_key(|team| (team.threads, team.layout));
        Ok(teams)
    }

    /// At least `count` hardware threads, core by core: of the smallest tight layout that has them,
    /// or else of all cores, those with the most threads first.
    fn list_smt_cpus(&self, count: usize) -> Vec<u32> {
        let cpus_by_core = grouped(self.topology.cpus.iter().map(|cpu| (cpu.core, cpu.id)));
        let list_siblings = |first_cpus: &[u32]| -> Vec<u32> {
            let cores = cpus_by_core.iter().filter(|cpus| first_cpus.contains(&cpus[0]));
            cores.flatten().copied().collect()
        };
        // With `count` cores the team would have no siblings.
        let mut candidates = self.tight.iter().take(count).map(|(_, cores)| list_siblings(cores));
        candidates.find(|cpus| cpus.len() >= count).unwrap_or_else(|| {
            let mut cores = cpus_by_core.clone();
            cores.sort_by_key(|cpus| std::cmp::Reverse(cpus.len()));
            cores.concat()
        })
    }

    /// How many of `cpus` each domain and core holds, without saying which one it is.
    fn shape(&self, cpus: &[u32]) -> Vec<(usize, usize)> {
        let held = |domain: &Domain| {
            (domain.rank, domain.cpus.iter().filter(|id| cpus.contains(id)).count())
        };
        let mut by_core = BTreeMap::new();
        for cpu in cpus.iter().filter_map(|&id| self.topology.cpu(id)) {
            by_core.entry(cpu.core).or_insert((RANKS + cpu.kind as usize, 0)).1 += 1;
        }
        let mut shape: Vec<_> =
            self.domains.iter().map(held).chain(by_core.into_values()).collect();
        shape.retain(|&(_, count)| count > 0);
        shape.sort_unstable();
        shape
    }
}

/// The lowest CPU of each core, the fastest kind first.
fn cores_by_kind(topology: &Topology) -> Vec<Vec<u32>> {
    let mut seen = std::collections::BTreeSet::new();
    let firsts = topology.cpus.iter().filter(|cpu| seen.insert(cpu.core));
    grouped(firsts.map(|cpu| (cpu.kind, cpu.id)))
}

fn grouped<K: Ord>(members: impl Iterator<Item = (K, u32)>) -> Vec<Vec<u32>> {
    let mut groups: BTreeMap<K, Vec<u32>> = BTreeMap::new();
    members.for_each(|(key, id)| groups.entry(key).or_default().push(id));
    groups.into_values().collect()
}

fn domains(topology: &Topology) -> Vec<Domain> {
    let caches = |level| {
        topology.caches.iter().filter(|c| c.level == level).map(|c| c.cpus.clone()).collect()
    };
    let ranks: [Vec<Vec<u32>>; RANKS] = [
        grouped(topology.cpus.iter().map(|cpu| (cpu.package, cpu.id))),
        grouped(topology.cpus.iter().filter_map(|cpu| Some((cpu.node?, cpu.id)))),
        caches(3),
        caches(2),
    ];
    let ranked = ranks.into_iter().enumerate();
    ranked
        .flat_map(|(rank, sets)| sets.into_iter().map(move |cpus| Domain { rank, cpus }))
        .collect()
}

/// Domains nest, so the exact optimum comes from joining the best choices of the smaller ones.
/// A greedy choice fails on machines with cores offline. `sign` is -1 to maximise.
fn best_choices(cores: &[u32], smallest_first: &[Domain], sign: i32) -> Choices {
    let nothing = || vec![(Cost::default(), Vec::new())];
    let alone = |&cpu| [nothing(), vec![(Cost::default(), vec![cpu])]].concat();
    let mut groups: Vec<Choices> = cores.iter().map(alone).collect();
    for domain in smallest_first {
        let inside = groups.extract_if(.., |group| domain.cpus.contains(&group[1].1[0]));
        if let Some(mut joined) = inside.reduce(join) {
            for (cost, cpus) in &mut joined[1..] {
                cost[domain.rank] += sign;
                // A pass waits for its most crowded cache, so a lopsided loose team would act like a tight one.
                cost[RANKS + domain.rank] += if sign < 0 { cpus.len().pow(2) as i32 } else { 0 };
            }
            groups.push(joined);
        }
    }
    groups.into_iter().fold(nothing(), join)
}

fn join(left: Choices, right: Choices) -> Choices {
    let mut best: Choices = vec![([i32::MAX; 2 * RANKS], Vec::new()); left.len() + right.len() - 1];
    for (left_cost, left_cpus) in &left {
        for (right_cost, right_cpus) in &right {
            let cost: Cost = std::array::from_fn(|rank| left_cost[rank] + right_cost[rank]);
            let best = &mut best[left_cpus.len() + right_cpus.len()];
            if cost <= best.0 {
                let mut cpus = [left_cpus.as_slice(), right_cpus].concat();
                cpus.sort();
                *best = (cost, cpus).min(std::mem::take(best));
            }
        }
    }
    best
}
