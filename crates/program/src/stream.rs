//! One output of a program, read in bounded memory and, where it can be, only after the program.

use std::{
    io::{self, PipeReader, PipeWriter, Read},
    os::fd::{AsFd, BorrowedFd},
};

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use readout::{Figures, Reader};

/// What a pipe is asked to hold, and how much is gathered before it is searched.
const BUFFER_BYTES: usize = 1 << 20;
const TAIL_BYTES: usize = 2000;
/// What is kept of a flood, to compare it with another.
const FIRST_LINES: usize = 1000;
const LAST_LINES: usize = 10;

/// For the program's timer and for its work.
pub type Readers<'a> = [Option<&'a Reader>; 2];

/// A pipe that serves launch after launch.
pub struct Stream {
    reader: PipeReader,
    pub writer: PipeWriter,
    pub text: Text,
}

impl Stream {
    /// A user's pipes share a quota of pages, so not all of many can be `roomy`.
    pub fn new(roomy: bool) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        if roomy {
            // A refused size leaves the usual one.
            let _ = fcntl(&reader, FcntlArg::F_SETPIPE_SZ(BUFFER_BYTES as i32));
        }
        Ok(Self { reader, writer, text: Text::default() })
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }

    /// Reads what the pipe holds now, and gives its length.
    pub fn drain(&mut self, readers: Readers) -> usize {
        self.text.read(&self.reader, readers)
    }
}

#[derive(Default)]
pub struct Text {
    /// Not yet searched; it starts at a line's start unless that line was over the buffer's size.
    pending: Vec<u8>,
    figures: [Figures; 2],
    /// The start, once it has left `pending`, if it is wanted.
    pub head: Option<Vec<u8>>,
}

/// An output that has been read to its end.
pub struct Finished {
    pub figures: [Figures; 2],
    /// The last lines.
    pub tail: String,
    /// Where it was wanted: all of it, or the start and the end of a flood.
    pub kept: Vec<u8>,
}

impl Text {
    /// Takes up to a buffer's worth, and gives its length.
    pub fn read(&mut self, source: impl Read, readers: Readers) -> usize {
        if self.pending.len() > BUFFER_BYTES {
            let searched = &self.pending[..self.pending.len() - TAIL_BYTES];
            let line_end = searched.iter().rposition(|byte| *byte == b'\n');
            let end = line_end.map_or(searched.len(), |at| at + 1);
            search(&mut self.figures, readers, &searched[..end]);
            if let Some(head) = self.head.as_mut().filter(|head| head.is_empty()) {
                head.extend(&self.pending[..BUFFER_BYTES]);
            }
            self.pending.drain(..end);
        }
        let before = self.pending.len();
        // An empty pipe ends the reading with an error, and what was read stays.
        let _ = source.take(BUFFER_BYTES as u64).read_to_end(&mut self.pending);
        self.pending.len() - before
    }

    pub fn finish(mut self, readers: Readers) -> Finished {
        search(&mut self.figures, readers, &self.pending);
        let tail = &self.pending[self.pending.len().saturating_sub(TAIL_BYTES)..];
        let kept = self.head.map(|head| match head.is_empty() {
            true if self.pending.len() <= BUFFER_BYTES => self.pending.clone(),
            true => ends(&self.pending, tail),
            false => ends(&head, tail),
        });
        let kept = kept.unwrap_or_default();
        Finished {
            figures: self.figures,
            tail: String::from_utf8_lossy(tail).trim().to_owned(),
            kept,
        }
    }
}

fn search(figures: &mut [Figures; 2], readers: Readers, text: &[u8]) {
    for (figures, reader) in figures.iter_mut().zip(readers) {
        reader.inspect(|reader| figures.extend(reader.figures(text)));
    }
}

/// It counts lines and not bytes, so that two floods are cut alike though their numbers differ.
fn ends(head: &[u8], tail: &[u8]) -> Vec<u8> {
    let is_end = |byte: &u8| *byte == b'\n';
    let last: Vec<_> = tail.split_inclusive(is_end).skip(1).collect();
    let last = &last[last.len().saturating_sub(LAST_LINES)..];
    let first = head[..BUFFER_BYTES].split_inclusive(is_end).take(FIRST_LINES);
    first.chain(last.iter().copied()).flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_found_anywhere_in_a_flood_that_is_not_kept() {
        let timer =
            Reader::new(r"t=(\S+)", readout::Quantity::Time(record::TimeUnit::Seconds)).unwrap();
        for before in [0, BUFFER_BYTES - 2, 2 * BUFFER_BYTES - TAIL_BYTES - 2] {
            let flood = "x\n".repeat(before / 2) + "t=12.5\n" + &"y".repeat(5 * BUFFER_BYTES);
            let (mut text, mut source) = (Text::default(), flood.as_bytes());
            while text.read(&mut source, [Some(&timer), None]) > 0 {
                assert!(text.pending.len() <= 3 * BUFFER_BYTES);
            }
            assert_eq!(
                text.finish([Some(&timer), None]).figures[0]
                    .one(timer.quantity(), None, &[])
                    .unwrap()
                    .value,
                12.5
            );
        }
    }
}
