//! The run's temporary directory, and paths that a shell cannot misread.

use std::{
    fs::{self, File, Permissions},
    io,
    os::{fd::AsRawFd, unix::fs::PermissionsExt},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use tempfile::TempDir;

use crate::fill::{Directories, needs_no_quotes};

pub struct Scratch {
    pub directories: Directories,
    pub instance: crate::fill::Instance,
    aliased: Vec<File>,
    _directory: TempDir,
}

/// A second signal exits the process without running destructors.
fn remove_at_exit(directory: &Path) {
    static DIRECTORY: OnceLock<PathBuf> = OnceLock::new();
    extern "C" fn remove_directory() {
        let _ = DIRECTORY.get().map(fs::remove_dir_all);
    }
    if DIRECTORY.set(directory.to_owned()).is_ok() {
        // SAFETY: `remove_directory` is a static function.
        unsafe { libc::atexit(remove_directory) };
    }
}

impl Scratch {
    /// Only its owner may enter the directory.
    pub fn new() -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let directory =
            tempfile::Builder::new().prefix("superlin-").permissions(private).tempdir()?;
        remove_at_exit(directory.path());
        let mut aliased = Vec::new();
        fs::create_dir(directory.path().join("data"))?;
        let scratch = plain_path(directory.path(), &mut aliased)?;
        let home = std::env::home_dir().and_then(|home| plain_path(&home, &mut aliased).ok());
        Ok(Self {
            instance: Default::default(),
            directories: Directories { scratch, home },
            aliased,
            _directory: directory,
        })
    }

    /// Whether `{tmp}`, `{data}` or `{home}` is a path through /proc.
    pub fn has_aliases(&self) -> bool {
        !self.aliased.is_empty()
    }
}

/// No quoting is right in every position: within quotes, in a here-document, or in a command that
/// one shell hands to another. So a directory whose path would need any is reached through /proc.
fn plain_path(directory: &Path, aliased: &mut Vec<File>) -> io::Result<String> {
    if let Some(path) = directory.to_str().filter(|path| needs_no_quotes(path)) {
        return Ok(path.to_owned());
    }
    let open = File::open(directory)?;
    let alias = format!("/proc/{}/fd/{}", std::process::id(), open.as_raw_fd());
    aliased.push(open);
    Ok(alias)
}
