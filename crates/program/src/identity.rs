//! Which program a run measures, so that samples of a rebuilt one do not join earlier samples.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    hash::{DefaultHasher, Hasher},
    io::{BufRead, BufReader},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use record::{Command, Plan};

use crate::{fill::PlannedValues, named};

/// File times come from a clock that lags by up to a scheduler tick.
const FILE_TIME_MARGIN: Duration = Duration::from_millis(20);

/// The executables and scripts that any planned execution starts, with all placeholders filled in.
pub fn list_code_files(command: &Command, plan: &Plan) -> Vec<PathBuf> {
    let mut seen_arguments = HashSet::new();
    let mut files = Vec::new();
    for (side, values) in PlannedValues::new(plan).iter() {
        let arguments = command.arguments_of(side).iter().map(|argument| values.fill(argument));
        let arguments: Vec<String> = arguments.collect::<Result<_, _>>().unwrap_or_default();
        if seen_arguments.insert(arguments.clone()) {
            files.extend(named::list_started_files(&arguments));
        }
    }
    let mut seen_files = HashSet::new();
    files.retain(|file| seen_files.insert(file.clone()));
    files
}

/// A hash of the contents of [`list_code_files`]. `None` if a hook may build them.
pub fn compute_fingerprint(command: &Command, plan: &Plan) -> Option<String> {
    if command.has_setup() || command.prepare.is_some() {
        return None;
    }
    let files = list_code_files(command, plan);
    let mut hasher = DefaultHasher::new();
    for file in files.iter().filter_map(|path| File::open(path).ok()) {
        let mut reader = BufReader::new(file);
        while let Ok(bytes @ [_, ..]) = reader.fill_buf() {
            hasher.write(bytes);
            let length = bytes.len();
            reader.consume(length);
        }
    }
    (!files.is_empty()).then(|| format!("{:016x}", hasher.finish()))
}

/// Unlike the modification time, it also advances when an older build is moved into place.
pub fn read_change_time(path: &Path) -> Option<SystemTime> {
    let file = path.metadata().ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::new(file.ctime() as u64, file.ctime_nsec() as u32))
}

/// The inode, length and change time, one of which changes whenever a file is written or replaced.
type FileVersion = (u64, u64, i64, i64);

fn read_version(path: &Path) -> Option<FileVersion> {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

/// Detects a change to the program's files during a run.
#[derive(Default)]
pub(crate) struct CodeMonitor {
    versions: BTreeMap<PathBuf, Option<FileVersion>>,
    /// The monitored files that no command names: executables and libraries that a warm-up mapped.
    mapped_files: HashSet<PathBuf>,
    /// Mapped files that changed during a warm-up, as in `sh -c 'make && ./app'`. They are output.
    generated_files: HashSet<PathBuf>,
    changed_file: Option<PathBuf>,
}

impl CodeMonitor {
    /// A file that is already monitored keeps its first version.
    pub fn add_files(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        for file in files {
            self.versions.entry(file).or_insert_with_key(|file| read_version(file));
        }
    }

    pub fn find_changed_file(&mut self) -> Option<&Path> {
        if self.changed_file.is_none() {
            let mut versions = self.versions.iter();
            let changed = versions.find(|(file, version)| read_version(file) != **version);
            self.changed_file = changed.map(|(file, _)| file.clone());
        }
        self.changed_file.as_deref()
    }

    /// Accepts the changes that `build` makes. An earlier change is still reported.
    pub fn allow_changes<T>(&mut self, build: impl FnOnce() -> T) -> T {
        self.find_changed_file();
        let result = build();
        self.versions.iter_mut().for_each(|(file, version)| *version = read_version(file));
        result
    }

    /// Stops monitoring the mapped files until [`Self::finish_warmup`], and returns the time.
    pub fn start_warmup(&mut self) -> SystemTime {
        self.find_changed_file();
        self.versions.retain(|file, _| !self.mapped_files.contains(file));
        SystemTime::now()
    }

    pub fn finish_warmup(&mut self, start_time: SystemTime, mapped_files: HashSet<PathBuf>) {
        let unnamed = mapped_files.into_iter().filter(|file| !self.versions.contains_key(file));
        self.mapped_files.extend(unnamed);
        let is_generated = |file: &PathBuf| {
            self.generated_files.contains(file)
                || read_change_time(file).is_none_or(|time| time + FILE_TIME_MARGIN > start_time)
        };
        let generated_files = Vec::from_iter(self.mapped_files.extract_if(is_generated));
        self.generated_files.extend(generated_files);
        self.add_files(self.mapped_files.clone());
    }
}
