//! Lets the owner of a run directory, and nobody else, get its whole command back, and proves that
//! the owner stored it.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use aes_siv::{KeyInit, siv::Aes128Siv};
use record::{Command, Sealed};

/// A command is padded to a multiple of this, so that its length tells nothing of a secret's.
const PADDED_BYTES: usize = 1024;

/// AES-SIV needs no nonce, so the shards of one sweep seal their command alike.
pub struct Key([u8; 32]);

/// Where the user's key is kept.
pub fn key_file() -> io::Result<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|at| at.is_absolute());
    let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    Ok(state.ok_or_else(|| io::Error::other("there is no home directory"))?.join("superlin/key"))
}

/// The associated data, which is authenticated and not encrypted.
fn encode_header(param_values: &[String]) -> Option<String> {
    (!param_values.is_empty()).then(|| serde_json::Value::from(param_values).to_string())
}

impl Key {
    pub fn read(file: &Path) -> io::Result<Self> {
        fs::read(file)?.try_into().map(Self).map_err(|_| io::Error::other("it is no key"))
    }

    /// The file is readable only by its owner. Of jobs that start together, the first makes it.
    pub fn read_or_make(file: &Path) -> io::Result<Self> {
        if let Some(directory) = file.parent().filter(|_| !file.exists()) {
            let mut key = [0; 32];
            getrandom::fill(&mut key)?;
            fs::create_dir_all(directory)?;
            let mut draft = tempfile::NamedTempFile::new_in(directory)?;
            draft.write_all(&key)?;
            // If there is still no key, reading says so.
            let _ = draft.persist_noclobber(file);
        }
        Self::read(file)
    }

    fn encrypt(&self, text: &[u8], param_values: &[String]) -> String {
        let sealed = Aes128Siv::new(&self.0.into()).encrypt(encode_header(param_values), text);
        hex::encode(sealed.expect("only too many headers fail"))
    }

    /// The values of `--param` become part of the command when it runs, so the seal authenticates
    /// them too.
    pub fn seal(&self, command: &Command, param_values: &[String]) -> Sealed {
        let mut text = serde_json::to_vec(command).expect("a command is plain data");
        text.resize(text.len().next_multiple_of(PADDED_BYTES), b' ');
        Sealed { key_id: self.encrypt(&[], &[]), text: self.encrypt(&text, param_values) }
    }

    /// `None` if another key sealed it, or if it or `param_values` were changed.
    pub fn open(&self, sealed: &Sealed, param_values: &[String]) -> Option<Command> {
        let text = hex::decode(&sealed.text).ok()?;
        let text = Aes128Siv::new(&self.0.into()).decrypt(encode_header(param_values), &text);
        serde_json::from_slice(&text.ok()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_the_key_that_sealed_a_command_opens_it() {
        let directory = tempfile::tempdir().unwrap();
        let key = |name: &str| Key::read_or_make(&directory.path().join(name)).unwrap();
        let command = Command { arguments: vec!["hunter2".into()], ..Command::default() };
        let values = ["old".to_owned()];
        let sealed = key("a/key").seal(&command, &values);
        assert_eq!(key("a/key").seal(&command, &values), sealed);
        assert_eq!(key("a/key").open(&sealed, &values), Some(command));
        assert_eq!(key("a/key").open(&sealed, &["new".to_owned()]), None);
        assert_eq!(key("b/key").open(&sealed, &values), None);
        assert_eq!(
            directory.path().join("a/key").metadata().unwrap().permissions().mode() & 0o77,
            0
        );
    }
}
