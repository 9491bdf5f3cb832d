//! Depth-first search of a seeded binary tree with N leaves. The leaves are split into contiguous
//! parts, and the first find stops every thread.

use std::{
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use kernel::{Kernel, Pass, Series, Setup};

pub enum Search {
    /// The solutions lie in one half of the leaves, chosen at random. For even p the efficiency
    /// by nodes is then (k + 3)/4.
    Clustered,
    /// The solutions lie anywhere, which is linear on average.
    Uniform,
}

/// k.
const SOLUTIONS: u64 = 16;

/// The number of passes in which a solution has been found.
#[repr(align(128))]
pub struct Solved(AtomicU64);

pub struct Part {
    size: usize,
    leaves: Range<usize>,
    found: Option<usize>,
}

/// A child's label from its parent's: the work of visiting a node.
#[inline(always)]
fn label(parent: u64, branch: u64) -> u64 {
    let spread = parent.wrapping_add(branch).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (spread ^ (spread >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    mixed ^ (mixed >> 29)
}

/// The labels from a leaf, at height 0, up to the root.
struct Path([u64; 65]);

impl Path {
    fn to(leaf: usize, root: u64, height: usize) -> Self {
        let mut path = Self([root; 65]);
        path.descend(leaf, height);
        path
    }

    /// Visits the `nodes` lowest nodes on the way to `leaf`.
    #[inline(always)]
    fn descend(&mut self, leaf: usize, nodes: usize) {
        for height in (0..nodes).rev() {
            self.0[height] = label(self.0[height + 1], (leaf >> height) as u64 & 1);
        }
    }
}

impl Search {
    fn solutions(&self, size: usize, instance: u64) -> impl Iterator<Item = usize> {
        let seed = label(label(instance, 2), 3);
        let within = match self {
            Self::Clustered if seed >> 63 == 0 => 0..size.div_ceil(2),
            Self::Clustered => size / 2..size,
            Self::Uniform => 0..size,
        };
        (0..SOLUTIONS).map(move |index| {
            let draw = label(label(seed, index), 0);
            within.start + ((u128::from(draw) * within.len() as u128) >> 64) as usize
        })
    }
}

impl Kernel for Search {
    type Shared = Solved;
    type Part = Part;
    const MOST_SIZE: u64 = 1 << 30;

    fn series(&self) -> Series {
        let (name, about) = match self {
            Self::Clustered => {
                ("search", "finds one of a cluster of solutions among a tree's N leaves")
            }
            Self::Uniform => ("search-uniform", "the same search with the solutions spread evenly"),
        };
        Series {
            about: Some(about.to_owned()),
            is_control: matches!(self, Self::Uniform),
            work_unit: Some("node".to_owned()),
            random_instances: true,
            // The team's time is in proportion to N/p, and must stay far above that of a barrier and
            // of telling the other threads to stop, which grows as log p.
            size_by_team: Some("2^17*n*(1+log2(n))".parse().expect("the formula parses")),
            ..Series::named(name)
        }
    }

    fn shared(&self, _: &Setup) -> Solved {
        Solved(AtomicU64::new(0))
    }

    fn part(&self, _: &Solved, setup: &Setup, thread: usize) -> Part {
        Part { size: setup.size, leaves: setup.share(setup.size, thread), found: None }
    }

    fn pass(&self, Solved(solved): &Solved, part: &mut Part, pass: Pass) -> u64 {
        let height = part.size.next_power_of_two().trailing_zeros() as usize;
        // A thread meets its own solutions in order, so it needs to recognise only the first.
        let first = self
            .solutions(part.size, pass.instance)
            .filter(|leaf| part.leaves.contains(leaf))
            .min();
        let goal = first.map(|leaf| Path::to(leaf, pass.instance, height).0[0]);
        let mut path = Path::to(part.leaves.start, pass.instance, height);
        let mut nodes = height;
        part.found = None;
        for leaf in part.leaves.clone() {
            if Some(path.0[0]) == goal {
                part.found = Some(leaf);
                solved.store(pass.index + 1, Relaxed);
            }
            if solved.load(Relaxed) > pass.index {
                break;
            }
            let below_common_ancestor = (leaf + 1).trailing_zeros() as usize + 1;
            path.descend(leaf + 1, below_common_ancestor);
            nodes += below_common_ancestor;
        }
        nodes as u64 + 1
    }

    fn check(&self, Solved(solved): &Solved, part: &Part, last: Pass) -> Result<(), String> {
        match part.found {
            _ if solved.load(Relaxed) != last.index + 1 => {
                Err("no thread found a solution".to_owned())
            }
            Some(leaf)
                if !self.solutions(part.size, last.instance).any(|solution| solution == leaf) =>
            {
                Err(format!("leaf {leaf} is not a solution"))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// E by leaves when p threads move in step and stop at the first find.
    fn lockstep_efficiency(search: &Search, threads: usize) -> f64 {
        let size = 1 << 16;
        let (mut serial, mut parallel) = (0, 0);
        for instance in 0..40_000 {
            serial += search.solutions(size, instance).min().unwrap();
            parallel += threads
                * search
                    .solutions(size, instance)
                    .map(|leaf| leaf % (size / threads))
                    .min()
                    .unwrap();
        }
        serial as f64 / parallel as f64
    }

    #[test]
    fn the_instances_give_the_known_efficiencies() {
        for threads in [2, 4, 8] {
            let known = (SOLUTIONS as f64 + 3.0) / 4.0;
            assert!((lockstep_efficiency(&Search::Clustered, threads) / known - 1.0).abs() < 0.025);
            assert!((lockstep_efficiency(&Search::Uniform, threads) - 1.0).abs() < 0.025);
        }
    }
}
