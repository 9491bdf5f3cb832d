//! The files that a command names: its program, and all that it may read.

use std::{
    collections::BTreeSet,
    fs::File,
    io::Read,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

/// Programs that only start another executable.
const LAUNCHERS: [&str; 22] = [
    "mpirun",
    "mpiexec",
    "orterun",
    "prterun",
    "srun",
    "aprun",
    "jsrun",
    "ibrun",
    "env",
    "numactl",
    "taskset",
    "nice",
    "stdbuf",
    "time",
    "timeout",
    "nohup",
    "setarch",
    "chrt",
    "hwloc-bind",
    "likwid-pin",
    "apptainer",
    "singularity",
];
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];
/// Programs that run a file which need not be executable.
const INTERPRETERS: [&str; 9] =
    ["python", "pypy", "perl", "ruby", "node", "julia", "Rscript", "java", "octave"];
/// What a shell command does before and after its work.
const CHORES: [&str; 12] =
    ["cd", "echo", "printf", "test", "[", "mkdir", "rm", "cp", "cat", "touch", "true", "export"];
const SCRIPT_BYTES: u64 = 256 << 10;
const MOST_FILES: usize = 1000;

/// The executable file that a shell would start for this name.
pub fn locate(program: &str) -> Option<PathBuf> {
    let runs = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if program.contains('/') {
        return Some(PathBuf::from(program)).filter(runs);
    }
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders)
        .map(|folder| Path::new(".").join(folder).join(program))
        .find(runs)
}

pub fn file_name(argument: &str) -> &str {
    argument.rsplit('/').next().unwrap_or(argument)
}

/// The entry of `names` that this is, also as `mpirun.mpich` or `python3.12`.
fn one_of(names: &[&'static str], argument: &str) -> Option<&'static str> {
    let name = file_name(argument);
    let name =
        [".mpich", ".openmpi", ".hydra"].iter().fold(name, |name, end| name.trim_end_matches(end));
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    names.iter().copied().find(|known| *known == name)
}

/// The usual name of a launcher, shell or interpreter.
pub fn wrapper(argument: &str) -> Option<&'static str> {
    [&LAUNCHERS[..], &SHELLS, &INTERPRETERS].into_iter().find_map(|names| one_of(names, argument))
}

/// The positions of the arguments that are started in turn: any wrappers, and last the program.
pub fn chain(arguments: &[String]) -> Vec<usize> {
    let mut chain = vec![0];
    while let Some(next) = chain.last().and_then(|&at| started_by(arguments, at)) {
        chain.push(next);
    }
    chain
}

fn started_by(arguments: &[String], at: usize) -> Option<usize> {
    let starter = wrapper(arguments.get(at)?)?;
    let mut rest = arguments.iter().enumerate().skip(at + 1);
    let found = if LAUNCHERS.contains(&starter) {
        // What --setup will build is not there yet.
        let unbuilt = |word: &str| {
            ["./", "{data}/"].iter().any(|start| word.starts_with(start))
                && !Path::new(word).exists()
        };
        rest.find(|(_, word)| locate(word).is_some() || unbuilt(word))
    } else {
        let mut rest = rest.take_while(|(_, word)| !["-c", "-e", "-m"].contains(&word.as_str()));
        rest.find(|(_, word)| !word.starts_with('-')).filter(|(_, word)| Path::new(word).is_file())
    };
    found.map(|(at, _)| at)
}

/// The program's file name, looking past launchers and interpreters, and into `sh -c`.
pub fn program_name(arguments: &[String]) -> String {
    let last = chain(arguments).pop().unwrap_or(0);
    let script = arguments[last..]
        .windows(2)
        .find(|pair| pair[0].starts_with('-') && pair[0].ends_with('c'));
    let script = script.filter(|_| one_of(&SHELLS, &arguments[last]).is_some());
    let inner = script.and_then(|pair| program_of_script(&pair[1]));
    inner.unwrap_or_else(|| file_name(&arguments[last]).to_owned())
}

/// Only the name of an executable that exists is taken, since any other word may be a secret.
fn program_of_script(script: &str) -> Option<String> {
    let commands = script.split(['\n', ';', '|', '&']).filter_map(|command| {
        let words =
            command.split_whitespace().skip_while(|word| word.contains('=') || *word == "exec");
        let words: Vec<String> =
            words.map(|word| word.trim_matches(['"', '\'']).to_owned()).collect();
        let program = words.get(chain(&words).pop()?)?.clone();
        let exists = locate(&program).is_some() || Path::new(&program).is_file();
        (exists && !CHORES.contains(&program.as_str())).then_some(program)
    });
    // One of the user's own comes before a tool on the PATH.
    commands.min_by_key(|program| !program.contains('/')).map(|path| file_name(&path).to_owned())
}

/// The executables and scripts that these arguments start, as far as they exist.
pub fn list_started_files(arguments: &[String]) -> Vec<PathBuf> {
    let words = chain(arguments).into_iter().filter_map(|index| arguments.get(index));
    words.filter_map(|word| locate(word).or_else(|| existing(word))).collect()
}

fn existing(word: &str) -> Option<PathBuf> {
    Path::new(word).is_file().then(|| word.into())
}

/// Empty for a file that cannot be read.
pub fn start_of(path: &Path, most_bytes: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(most_bytes).read_to_end(&mut bytes));
    bytes
}

/// Every file that a word of these texts names, or a word of a script among those files.
pub fn files<'a>(texts: impl IntoIterator<Item = &'a String>) -> BTreeSet<PathBuf> {
    let mut unread: Vec<(String, PathBuf)> =
        texts.into_iter().map(|text| (text.clone(), PathBuf::new())).collect();
    let mut found = BTreeSet::new();
    while let Some((text, folder)) = unread.pop().filter(|_| found.len() < MOST_FILES) {
        let words = text.split(|c: char| c.is_whitespace() || "\"'`=;|&<>()".contains(c));
        let words: BTreeSet<&str> = words.chain([text.as_str()]).collect();
        // A script finds its program as `$(dirname $0)/app` or `$HERE/app`.
        let beside = |word: &str| Some(folder.join(file_name(word))).filter(|path| path.is_file());
        let paths = words.into_iter().flat_map(|word| [existing(word), locate(word), beside(word)]);
        for path in paths.flatten().filter(|path| {
            !path.starts_with("/proc") && !path.starts_with("/sys") && !path.starts_with("/dev")
        }) {
            let is_script =
                || start_of(&path, 2) == b"#!" || path.extension().is_some_and(|end| end == "sh");
            if found.insert(path.clone()) && is_script() {
                let script = String::from_utf8_lossy(&start_of(&path, SCRIPT_BYTES)).into_owned();
                unread.push((script, path.parent().unwrap_or(&folder).to_owned()));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_the_programs_and_not_a_wrappers() {
        let cases: [(&[&str], &str); 7] = [
            (&["sort", "/etc/passwd"], "sort"),
            (&["mpirun.mpich", "-n", "{ranks}", "-f", "/etc/passwd", "env", "A=b", "sort"], "sort"),
            (&["srun", "-n", "{ranks}", "./not-built-yet"], "not-built-yet"),
            (&["python3.12", "-u", "Cargo.toml"], "Cargo.toml"),
            (&["python3", "-c", "pass", "Cargo.toml"], "python3"),
            (&["sh", "-c", "cd x; A=b env sort -r | uniq"], "sort"),
            (&["sh", "-c", "hunter2 --now"], "sh"),
        ];
        for (words, name) in cases {
            assert_eq!(program_name(&Vec::from_iter(words.iter().map(|&word| word.into()))), name);
        }
    }
}
