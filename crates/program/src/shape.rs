//! How one side of one cell is run.

use record::Side;

use crate::{fill::Values, scratch::Scratch};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    pub series: usize,
    /// Whose command it runs.
    pub side: Side,
    pub threads: u32,
    pub ranks: u32,
    pub size: Option<u64>,
    /// The CPUs of each copy; `None` leaves them to the launcher.
    pub copies: Vec<Option<Vec<u32>>>,
}

impl Shape {
    pub fn values<'a>(&self, scratch: &'a Scratch) -> impl Iterator<Item = Values<'a>> + use<'a> {
        let (Self { threads, ranks, size, .. }, directories) = (self, &scratch.directories);
        let first = Values {
            threads: *threads,
            ranks: *ranks,
            copy: 0,
            size: *size,
            instance: &scratch.instance,
            directories,
        };
        (0..self.copies.len()).map(move |copy| Values { copy, ..first })
    }

    /// The number of CPUs that its threads can keep busy.
    pub fn cpu_count(&self) -> usize {
        (self.threads * self.ranks) as usize * self.copies.len()
    }

    /// Whether a launcher chooses its CPUs.
    pub fn has_launcher(&self) -> bool {
        self.copies[0].is_none()
    }

    pub fn who(&self) -> &'static str {
        if self.side == Side::Baseline { "the baseline" } else { "the program" }
    }
}
