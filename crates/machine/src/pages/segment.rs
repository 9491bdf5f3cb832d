//! One mapping of the pool, bound to a NUMA node and first touched in random order.

use std::{ptr::NonNull, sync::OnceLock};

use kernel::input_value;
use memmap2::{Advice, MmapOptions, MmapRaw};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use record::Pages;

use crate::{Error, affinity, sys};

const MPOL_BIND: libc::c_long = 2;

pub struct Segment {
    map: MmapRaw,
    /// Where the first whole page starts.
    start: usize,
    pub bytes: usize,
    pages: Pages,
    filled: OnceLock<()>,
}

/// 4 KiB and 2 MiB on x86, but 64 KiB and 512 MiB on some Arm and POWER systems.
pub fn page_bytes(pages: Pages) -> usize {
    match pages {
        Pages::Small => procfs::page_size() as usize,
        Pages::Huge => {
            sys::value("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size").unwrap_or(2 << 20)
        }
    }
}

impl Segment {
    /// It has no pages until it is filled.
    pub fn map(bytes: usize, pages: Pages, node: Option<u32>) -> Result<Self, Error> {
        let page = page_bytes(pages);
        let bytes = bytes.next_multiple_of(page);
        let map = MmapOptions::new().len(bytes + page).map_anon();
        let map = MmapRaw::from(map.map_err(|cause| Error::Map { bytes, cause })?);
        // A kernel without huge pages refuses either advice; `verify_pages` sees what we got.
        let _ =
            map.advise(if pages == Pages::Huge { Advice::HugePage } else { Advice::NoHugePage });
        if let Some(node) = node {
            // First touch alone spills to another node where this one is full of cached files, and
            // NUMA balancing moves such pages. A container may forbid the call; pages that then
            // land elsewhere are evidence against their blocks.
            let mask = affinity::mask(&[node]);
            let (address, length, bits) = (map.as_ptr(), map.len(), node as usize + 2);
            // SAFETY: it sets the policy of our own mapping, and reads `bits` bits of the mask.
            unsafe { libc::syscall(libc::SYS_mbind, address, length, MPOL_BIND, &mask, bits, 0) };
        }
        let start = map.as_ptr().align_offset(page);
        Ok(Self { map, start, bytes, pages, filled: OnceLock::new() })
    }

    pub fn is_filled(&self) -> bool {
        self.filled.get().is_some()
    }

    /// The first caller gives it its pages and their numbers, and the others wait for that.
    /// Returns whether this was the first.
    pub fn fill(&self, seed: u64) -> bool {
        let mut first = false;
        self.filled.get_or_init(|| {
            let page = page_bytes(Pages::Small);
            let mut order: Vec<usize> = (0..self.bytes).step_by(page).collect();
            order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
            for start in order {
                // SAFETY: the page lies in the map, of which nothing is handed out until this ends.
                let numbers = unsafe { self.numbers(start, page / 8).as_mut() };
                let positions = numbers.as_ptr().addr() / 8..;
                numbers.iter_mut().zip(positions).for_each(|(x, at)| *x = input_value(at));
            }
            first = true;
        });
        first
    }

    pub fn numbers(&self, start: usize, len: usize) -> NonNull<[f64]> {
        assert!(start + 8 * len <= self.bytes);
        let first = self.map.as_mut_ptr().wrapping_add(self.start + start);
        NonNull::slice_from_raw_parts(NonNull::new(first).expect("a map is not null").cast(), len)
    }

    pub fn verify_pages(&self) -> Result<(), Error> {
        let address = (self.map.as_ptr().addr() + self.start) as u64;
        let maps = procfs::process::Process::myself()?.smaps()?;
        let ours = maps.iter().find(|map| (map.address.0..map.address.1).contains(&address));
        let bytes = |key| {
            ours.and_then(|map| map.extension.map.get(key)).map_or(0.0, |bytes| *bytes as f64)
        };
        let (asked, huge_share) = (self.pages, bytes("AnonHugePages") / bytes("Rss"));
        match asked {
            Pages::Huge if huge_share < 0.9 => Err(Error::WrongPages { asked, got: Pages::Small }),
            Pages::Small if huge_share > 0.1 => Err(Error::WrongPages { asked, got: Pages::Huge }),
            _ => Ok(()),
        }
    }
}

/// The NUMA node of each address's page; none where the system does not tell.
pub fn nodes_of(addresses: &[usize]) -> Vec<u32> {
    let mut nodes = vec![-1 as libc::c_int; addresses.len()];
    let (count, pages, no_targets) = (addresses.len(), addresses.as_ptr(), std::ptr::null::<i32>());
    // SAFETY: with no target nodes, move_pages moves nothing and writes one status per page.
    unsafe {
        libc::syscall(libc::SYS_move_pages, 0, count, pages, no_targets, nodes.as_mut_ptr(), 0)
    };
    nodes.into_iter().filter_map(|node| u32::try_from(node).ok()).collect()
}
