//! What one process of a launch is started with.

use std::{ffi::CString, fs::File, io, path::PathBuf};

/// One process to start.
#[derive(Default)]
pub struct Job {
    pub path: CString,
    /// With the program's name first.
    pub arguments: Vec<CString>,
    /// As `NAME=value`, beside the inherited ones.
    pub variables: Vec<CString>,
    /// `None` leaves it all of ours.
    pub cpus: Option<Vec<u32>>,
    pub stdin: Option<PathBuf>,
    /// Where its stdout is kept, if anywhere.
    pub stdout: Option<PathBuf>,
}

impl Job {
    /// Its stdin and stdout, where they are files.
    pub fn open_files(&self) -> io::Result<[Option<File>; 2]> {
        let stdin = self.stdin.as_ref().map(|path| {
            File::open(path).map_err(|cause| io::Error::other(format!("--stdin: {cause}")))
        });
        Ok([stdin.transpose()?, self.stdout.as_ref().map(File::create).transpose()?])
    }
}
