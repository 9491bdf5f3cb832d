//! The one way in which superlin writes results: a set of files appears whole or not at all.
//!
//! Files are written and synced in a hidden staging directory on the destination's file system, and
//! then renamed into place. A rename replaces a symbolic link and never follows it.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Component, Path, PathBuf},
};

use tempfile::TempDir;

/// Marks a directory that holds a run.
pub const HEADER_FILE: &str = "run.json";

/// A directory with this prefix is left only by a killed process, and does not count as content.
const STAGING_PREFIX: &str = ".superlin-staging-";

#[derive(Debug, Clone)]
pub struct OutputFile {
    /// Relative to the output directory.
    pub path: PathBuf,
    pub content: Vec<u8>,
}

impl OutputFile {
    pub fn new(path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: content.into() }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("cannot write to {}: {cause}; choose a directory that is writable and has free space", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} already holds a run; choose another --out, or continue it with --resume", .0.display())]
    HoldsRun(PathBuf),
    #[error("{} holds other files; choose a new or empty directory for --out", .0.display())]
    NotEmpty(PathBuf),
    #[error("{} has `..` after a directory that does not exist; give --out without it", .0.display())]
    UnresolvableParent(PathBuf),
    #[error("cannot replace {}: it is the wrong type of file; move it, or give --out", .0.display())]
    WrongFileType(PathBuf),
}

fn map_io_error(path: &Path) -> impl Fn(io::Error) -> OutputError {
    |cause| OutputError::Io { path: path.to_owned(), cause }
}

/// Where a set of files goes. Nothing is created before [`Self::write_files`].
#[derive(Debug, Clone)]
pub enum OutputDirectory {
    /// This path, which must be absent or an empty directory.
    New(PathBuf),
    /// The first of `PATH`, `PATH-2`, `PATH-3` and so on that no other process has written.
    Numbered(PathBuf),
    /// A directory that exists. Files of the same names are replaced, and all others stay.
    Existing(PathBuf),
}

impl OutputDirectory {
    /// Fails where [`Self::write_files`] would now, so that a command can fail before its work.
    pub fn check_writable(&self) -> Result<(), OutputError> {
        self.create_staging_directory().map(drop)
    }

    /// Returns the directory's path. In a directory that already exists, the files appear in order.
    pub fn write_files(&self, files: &[OutputFile]) -> Result<PathBuf, OutputError> {
        let staging_directory = self.create_staging_directory()?;
        // The staging directory itself is always removed, so its child is what gets renamed.
        let staged = staging_directory.path().join("output");
        stage_files(&staged, files).map_err(map_io_error(self.path()))?;
        match self {
            Self::New(path) if path.is_dir() => fill_empty_directory(&staged, path, files)?,
            Self::New(path) => rename_directory(&staged, path)?,
            Self::Numbered(path) => return rename_to_unused_name(&staged, path),
            Self::Existing(path) => replace_files(&staged, path, files)?,
        }
        Ok(self.path().to_owned())
    }

    fn path(&self) -> &Path {
        let (Self::New(path) | Self::Numbered(path) | Self::Existing(path)) = self;
        path
    }

    fn create_staging_directory(&self) -> Result<TempDir, OutputError> {
        let parent = match self {
            Self::New(path) => {
                check_empty(path)?;
                find_existing_ancestor(path)?
            }
            Self::Numbered(path) => find_existing_ancestor(path.parent().unwrap_or(path))?,
            Self::Existing(path) => path,
        };
        let created = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(parent);
        // The full error would name the staging directory, which the user never sees.
        created.map_err(|cause| map_io_error(self.path())(cause.kind().into()))
    }
}

/// `path` itself if it exists.
fn find_existing_ancestor(path: &Path) -> Result<&Path, OutputError> {
    let ancestor = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
    let missing_part = ancestor.and_then(|ancestor| path.strip_prefix(ancestor).ok());
    // Creating `missing` would turn `missing/../other` into a directory that was never checked.
    if missing_part.unwrap_or(path).components().any(|part| part == Component::ParentDir) {
        return Err(OutputError::UnresolvableParent(path.to_owned()));
    }
    Ok(ancestor.unwrap_or(Path::new(".")))
}

fn check_empty(path: &Path) -> Result<(), OutputError> {
    let entries = match fs::read_dir(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.map_err(map_io_error(path))?,
    };
    for entry in entries {
        let name = entry.map_err(map_io_error(path))?.file_name();
        if !name.as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes()) {
            return Err(describe_occupied(path));
        }
    }
    Ok(())
}

fn describe_occupied(path: &Path) -> OutputError {
    if path.join(HEADER_FILE).exists() {
        OutputError::HoldsRun(path.to_owned())
    } else {
        OutputError::NotEmpty(path.to_owned())
    }
}

/// For an operation that fails if another process wrote to `path` first.
fn map_conflict_error(path: &Path) -> impl Fn(io::Error) -> OutputError {
    |cause| match cause.kind() {
        ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty => describe_occupied(path),
        _ => map_io_error(path)(cause),
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn stage_files(staged: &Path, files: &[OutputFile]) -> io::Result<()> {
    fs::create_dir(staged)?;
    files.iter().try_for_each(|file| {
        let path = staged.join(&file.path);
        create_parent(&path)?;
        let mut handle = File::create_new(path)?;
        handle.write_all(&file.content)?;
        // A network file system reports a full disk or quota only here.
        handle.sync_data()
    })
}

/// `rename` refuses to replace a directory with content, so only one of several writers succeeds.
fn rename_directory(staged: &Path, path: &Path) -> Result<(), OutputError> {
    // `rename` rejects a target that ends in `/.`.
    let target = PathBuf::from_iter(path.components());
    create_parent(&target).map_err(map_io_error(path))?;
    fs::rename(staged, target).map_err(map_conflict_error(path))
}

fn rename_to_unused_name(staged: &Path, first_path: &Path) -> Result<PathBuf, OutputError> {
    let mut path = first_path.to_owned();
    for number in 2_u64.. {
        match rename_directory(staged, &path) {
            Err(OutputError::HoldsRun(_) | OutputError::NotEmpty(_)) => {
                path = first_path.to_owned();
                path.as_mut_os_string().push(format!("-{number}"));
            }
            outcome => return outcome.map(|()| path),
        }
    }
    unreachable!("a directory cannot have 2^64 entries")
}

/// The directory is kept, since it may be a mount point or have its own permissions or striping.
fn fill_empty_directory(
    staged: &Path,
    directory: &Path,
    files: &[OutputFile],
) -> Result<(), OutputError> {
    check_empty(directory)?;
    let mut names = Vec::from_iter(files.iter().filter_map(|file| file.path.iter().next()));
    names.dedup();
    let mut created_paths = Vec::new();
    let outcome = names.into_iter().try_for_each(|name| {
        let source = staged.join(name);
        let target = directory.join(name);
        // Exclusive creation reserves the name. NFS and Lustre lack `RENAME_NOREPLACE`.
        if source.is_dir() {
            fs::create_dir(&target)?;
        } else {
            File::create_new(&target)?;
        }
        fs::rename(source, created_paths.push_mut(target))
    });
    if outcome.is_err() {
        for path in created_paths {
            let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
    }
    outcome.map_err(map_conflict_error(directory))
}

fn replace_files(staged: &Path, directory: &Path, files: &[OutputFile]) -> Result<(), OutputError> {
    // Whatever can be refused is refused before the first file is replaced.
    for file in files {
        let mut target = directory.to_owned();
        for name in file.path.parent().into_iter().flatten() {
            target.push(name);
            prepare_subdirectory(&target)?;
        }
        let target = directory.join(&file.path);
        if target.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return Err(OutputError::WrongFileType(target));
        }
    }
    files.iter().try_for_each(|file| {
        let target = directory.join(&file.path);
        fs::rename(staged.join(&file.path), &target).map_err(map_io_error(&target))
    })
}

/// Makes `path` a real directory, replacing a symbolic link.
fn prepare_subdirectory(path: &Path) -> Result<(), OutputError> {
    if path.is_symlink() {
        fs::remove_file(path).map_err(map_io_error(path))?;
    }
    fs::create_dir_all(path).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => OutputError::WrongFileType(path.to_owned()),
        _ => map_io_error(path)(cause),
    })
}
