//! The run folder: `run.json` says what was asked for, and `blocks.jsonl` grows by a line per block.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use flate2::read::MultiGzDecoder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Block, Build, HEADER_FILE, Machine, OutputDirectory, OutputError, OutputFile, Plan, Probe, Team,
};

pub const FORMAT_VERSION: u32 = 3;
pub const BLOCKS_FILE: &str = "blocks.jsonl";
/// What `gzip` makes of the log, to publish a finished run.
const PACKED_BLOCKS_FILE: &str = "blocks.jsonl.gz";
/// A block of 8,192 threads with all their counters takes a few megabytes.
const MOST_LINE_BYTES: u64 = 32 << 20;
/// Real logs shrink to about an eighth. The limit keeps a small file from filling the memory.
const MOST_PACKING: u64 = 40;

/// Everything known before the first sample.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    pub format_version: u32,
    /// RFC 3339, in UTC. An imported table has no start, machine or build.
    pub started: Option<String>,
    pub machine: Option<Machine>,
    pub build: Option<Build>,
    pub probe: Option<Probe>,
    pub plan: Plan,
    /// A sweep is adding blocks, or was stopped before its end.
    #[serde(default)]
    pub unfinished: bool,
}

impl Header {
    pub fn new(plan: Plan) -> Self {
        let format_version = FORMAT_VERSION;
        Self {
            format_version,
            started: None,
            machine: None,
            build: None,
            probe: None,
            plan,
            unfinished: false,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub header: Header,
    pub blocks: Vec<Block>,
}

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error("{} is a symbolic link, and resuming would modify its target; replace it with a copy", .0.display())]
    SymbolicLink(PathBuf),
    #[error("{} is not a run folder: it has no {HEADER_FILE}", .0.display())]
    NotARun(PathBuf),
    #[error("another superlin is writing to {}; wait for it to end", .0.display())]
    InUse(PathBuf),
    #[error("{} has format version {version}, and this superlin reads up to {FORMAT_VERSION}; upgrade it", path.display())]
    TooNew { path: PathBuf, version: u32 },
    #[error("{}, line {line}, is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, line: usize, cause: String },
    #[error("{} is damaged: {cause}", path.display())]
    Impossible { path: PathBuf, cause: &'static str },
    #[error("{} unpacks to over {MOST_PACKING} times its size, as no run does; gunzip it to read it all the same", .0.display())]
    Overpacked(PathBuf),
    #[error("cannot resume, as {} is compressed; gunzip it first", .0.display())]
    Compressed(PathBuf),
}

fn failed<'a>(action: &'static str, path: &'a Path) -> impl FnOnce(io::Error) -> FolderError + 'a {
    move |cause| FolderError::Io { action, path: path.to_owned(), cause }
}

impl Run {
    /// Reads a run, also one that was killed or is still being written.
    pub fn open(folder: &Path) -> Result<Self, FolderError> {
        Ok(read(folder)?.0)
    }

    /// Stores the run in a new or empty directory.
    pub fn save(&self, directory: &Path) -> Result<(), OutputError> {
        OutputDirectory::New(directory.to_owned()).write_files(&self.to_files()).map(drop)
    }

    /// The header comes last, so a directory that has one always opens.
    pub fn to_files(&self) -> [OutputFile; 2] {
        let log = String::from_iter(self.blocks.iter().map(serialize_block));
        [OutputFile::new(BLOCKS_FILE, log), serialize_header(&self.header)]
    }
}

fn serialize_block(block: &Block) -> String {
    serde_json::to_string(block).expect("all map keys are strings") + "\n"
}

fn serialize_header(header: &Header) -> OutputFile {
    let text = serde_json::to_vec_pretty(header).expect("all map keys are strings");
    OutputFile::new(HEADER_FILE, text)
}

/// The run, and how many bytes of the block log are whole blocks.
fn read(folder: &Path) -> Result<(Run, u64), FolderError> {
    let header = read_header(folder)?;
    let (plain, packed) = (folder.join(BLOCKS_FILE), folder.join(PACKED_BLOCKS_FILE));
    let is_packed = !plain.exists() && packed.exists();
    let path = if is_packed { packed } else { plain };
    let file = File::open(&path).map_err(failed("read", &path))?;
    let file_bytes = file.metadata().map_err(failed("read", &path))?.len();
    let most_bytes = if is_packed { MOST_PACKING * file_bytes + MOST_LINE_BYTES } else { u64::MAX };
    let log: Box<dyn Read> =
        if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut reader = BufReader::new(log);
    let (mut blocks, mut whole_bytes, mut text) = (Vec::new(), 0, Vec::new());
    for line in 1.. {
        text.clear();
        let read = reader.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut text);
        let length = read.map_err(failed("read", &path))? as u64;
        let damaged = |cause| FolderError::Damaged { path: path.clone(), line, cause };
        if length == MOST_LINE_BYTES {
            return Err(damaged(format!("it is over {} MiB long", MOST_LINE_BYTES >> 20)));
        } else if whole_bytes > most_bytes {
            return Err(FolderError::Overpacked(path));
        } else if text.ends_with(b"\n") && text.trim_ascii().is_empty() {
            whole_bytes += length;
            continue;
        }
        match serde_json::from_slice::<Block>(&text) {
            Ok(block) => blocks.push(validated(block, &header.plan).map_err(damaged)?),
            // A write that was cut short leaves a last line without its end.
            Err(_) if !text.ends_with(b"\n") && !text.contains(&b'\r') => break,
            Err(cause) => return Err(damaged(cause.to_string())),
        }
        whole_bytes += length;
    }
    Ok((Run { header, blocks }, whole_bytes))
}

fn read_header(folder: &Path) -> Result<Header, FolderError> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }

    let path = folder.join(HEADER_FILE);
    if folder.is_dir() && !path.exists() {
        return Err(FolderError::NotARun(folder.to_owned()));
    }
    let text = fs::read(&path).map_err(failed("read", &path))?;
    let damaged = |cause: serde_json::Error| FolderError::Damaged {
        path: path.clone(),
        line: cause.line(),
        cause: cause.to_string(),
    };
    let version = serde_json::from_slice::<Versioned>(&text).map_err(damaged)?.format_version;
    if version > FORMAT_VERSION {
        return Err(FolderError::TooNew { path, version });
    }
    let header: Header = serde_json::from_slice(&text).map_err(damaged)?;
    impossible(&header.plan)
        .map_or(Ok(header), |cause| Err(FolderError::Impossible { path, cause }))
}

/// What no command line can ask for.
fn impossible(plan: &Plan) -> Option<&'static str> {
    let empty = |team: &Team| {
        [team.threads, team.ranks, team.copies].contains(&0) || team.processors() <= 0.0
    };
    let faults = [
        (plan.teams.iter().any(empty), "a team has no threads, ranks, copies or load"),
        (!(0.0..0.5).contains(&plan.tolerance), "the tolerance is not between 0 and 0.5"),
        (plan.precision <= 0.0, "the precision is not above 0"),
        (plan.budget_seconds < 0.0, "the budget is negative"),
        (
            plan.shard.is_some_and(|shard| !(1..=shard.count).contains(&shard.index)),
            "the shard's index is not between 1 and its count",
        ),
    ];
    faults.into_iter().find_map(|(found, fault)| found.then_some(fault))
}

fn validated(block: Block, plan: &Plan) -> Result<Block, String> {
    if block.cell.series >= plan.series.len() || block.cell.team >= plan.teams.len() {
        return Err(format!("it names a series or team that {HEADER_FILE} lacks"));
    }
    if block.samples.iter().any(|sample| sample.passes == 0 || sample.seconds <= 0.0) {
        return Err("a sample has no passes or no time".to_owned());
    }
    if block.samples.is_empty() && block.is_usable() {
        return Err("it has no samples, and no reason for that".to_owned());
    }
    Ok(block)
}

/// Appends blocks as they finish, so that a killed sweep loses none. It holds a lock on the log.
#[derive(Debug)]
pub struct RunWriter {
    log: File,
    path: PathBuf,
}

impl RunWriter {
    /// Creates a run with no blocks, which can be resumed from then on.
    pub fn create(destination: &OutputDirectory, header: &Header) -> Result<Self, FolderError> {
        let empty_run = Run { header: header.clone(), blocks: Vec::new() };
        Self::open_locked(&destination.write_files(&empty_run.to_files())?)
    }

    pub fn directory(&self) -> &Path {
        self.path.parent().expect("the path ends in the log's file name")
    }

    /// Either the old header stays or the new one is whole, whenever the process ends.
    pub fn replace_header(&self, header: &Header) -> Result<(), FolderError> {
        let destination = OutputDirectory::Existing(self.directory().to_owned());
        destination.write_files(&[serialize_header(header)])?;
        Ok(())
    }

    /// Opens a run to add to it, dropping a last line that was cut short.
    pub fn resume(folder: &Path) -> Result<(Self, Run), FolderError> {
        read_header(folder)?;
        if !folder.join(BLOCKS_FILE).exists() && folder.join(PACKED_BLOCKS_FILE).exists() {
            return Err(FolderError::Compressed(folder.join(PACKED_BLOCKS_FILE)));
        }
        let mut writer = Self::open_locked(folder)?;
        let (run, whole_bytes) = read(folder)?;
        // The last whole block may lack only its line end.
        let mended = writer.log.set_len(whole_bytes).and_then(|()| {
            let ended = whole_bytes == 0 || fs::read(&writer.path)?.ends_with(b"\n");
            if ended { Ok(()) } else { writer.log.write_all(b"\n") }
        });
        mended.map_err(failed("write", &writer.path))?;
        Ok((writer, run))
    }

    fn open_locked(folder: &Path) -> Result<Self, FolderError> {
        let path = folder.join(BLOCKS_FILE);
        let log = match OpenOptions::new().append(true).custom_flags(libc::O_NOFOLLOW).open(&path) {
            Err(_) if path.is_symlink() => return Err(FolderError::SymbolicLink(path)),
            log => log.map_err(failed("write", &path))?,
        };
        // Some cluster file systems have no locks; only a lock that is held stops us.
        match log.try_lock() {
            Err(fs::TryLockError::WouldBlock) => Err(FolderError::InUse(folder.to_owned())),
            _ => Ok(Self { log, path }),
        }
    }

    pub fn append(&mut self, block: &Block) -> Result<(), FolderError> {
        self.log.write_all(serialize_block(block).as_bytes()).map_err(failed("write", &self.path))
    }

    pub fn sync(&self) -> Result<(), FolderError> {
        self.log.sync_all().map_err(failed("write", &self.path))
    }
}
