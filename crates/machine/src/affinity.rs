//! Affinity masks as lists of CPUs. The C library's set ends at 1024, and the kernel refuses it on
//! a machine that could have more.

use std::io;

use crate::Error;

const WORD_BITS: u32 = libc::c_ulong::BITS;
/// As many CPUs as Linux can be built for.
const MOST_CPUS: u32 = 8192;

type Mask = [libc::c_ulong; (MOST_CPUS / WORD_BITS) as usize];

/// Of any thread; 0 is the calling one.
pub fn of(thread: i32) -> Option<Vec<u32>> {
    let mut mask: Mask = [0; _];
    // SAFETY: the call writes at most the given number of bytes.
    let status =
        unsafe { libc::sched_getaffinity(thread, size_of::<Mask>(), mask.as_mut_ptr().cast()) };
    let words = (0..).zip(mask).filter(|(_, word)| *word != 0);
    let cpus = words.flat_map(|(at, word)| {
        (0..WORD_BITS).filter(move |bit| word >> bit & 1 == 1).map(move |bit| at * WORD_BITS + bit)
    });
    (status == 0).then(|| cpus.collect())
}

/// Confines the calling thread, and so what it starts next. It allocates nothing.
pub fn confine(cpus: &[u32]) -> io::Result<()> {
    let mask = mask(cpus);
    // SAFETY: the call reads at most the given number of bytes.
    match unsafe { libc::sched_setaffinity(0, size_of::<Mask>(), mask.as_ptr().cast()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The kernel's form of a set of CPUs or NUMA nodes.
pub(crate) fn mask(members: &[u32]) -> Mask {
    let mut mask: Mask = [0; _];
    for member in members.iter().filter(|member| **member < MOST_CPUS) {
        mask[(member / WORD_BITS) as usize] |= 1 << (member % WORD_BITS);
    }
    mask
}

/// Pins the calling thread, and reads its placement back.
pub fn pin(cpu: u32) -> Result<(), Error> {
    let id = cpu as usize;
    // `core_affinity` uses the C library's set, and aborts the process for an id beyond it.
    let is_set = match id < libc::CPU_SETSIZE as usize {
        true => core_affinity::set_for_current(core_affinity::CoreId { id }),
        false => confine(&[cpu]).is_ok(),
    };
    if is_set && current_cpu() == Some(cpu) { Ok(()) } else { Err(Error::Pin(cpu)) }
}

pub fn current_cpu() -> Option<u32> {
    nix::sched::sched_getcpu().ok().map(|cpu| cpu as u32)
}
