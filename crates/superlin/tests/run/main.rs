//! `superlin run`, as a user runs it.
//!
//! The tests assert on the binary's exit status and on the findings that it prints. A run that the
//! host disturbed too much is repeated with a larger budget.

use std::{
    fs,
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use analysis::{
    Findings, Label,
    program::{Direction, FlawKind, Program},
};
use record::{Run, Side};
use tempfile::TempDir;

/// Prints the time of a program with a serial fraction of 0.2 and a second of work per unit of size.
const AMDAHL: &str = r#"awk 'BEGIN { print "t=" {size} * (0.2 + 0.8 / {threads}) }'"#;
const TIMER: &str = r"--time t=(\S+)";

/// Each attempt has twice the budget of the one before.
const MAX_ATTEMPTS: i32 = 5;
const DEFAULT_BUDGET: &str = "0.7s";

/// A working directory. Runs would wait for one another's CPUs, so only one exists at a time.
struct TestDirectory {
    directory: TempDir,
    _lock: MutexGuard<'static, ()>,
}

macro_rules! test_directory {
    ($($tool:literal),*) => {
        match TestDirectory::new(&[$($tool),*]) {
            Ok(directory) => directory,
            Err(missing) => return record::lacks(missing),
        }
    };
}

mod command;
mod consent;
mod copies;
mod examples;
mod failures;
mod flaws;
mod interference;
mod losses;
mod mpi;
mod pinning;
mod privacy;
mod resuming;
mod setup;
mod studies;
mod supervision;

impl TestDirectory {
    fn new(tools: &[&'static str]) -> Result<Self, &'static str> {
        static LOCK: Mutex<()> = Mutex::new(());
        let _lock = LOCK.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let topology = machine::this_machine().unwrap().topology;
        if machine::Layouts::new(&topology).get_max_threads(record::Layout::Tight) < 2 {
            return Err("two cores");
        }
        match tools.iter().find(|tool| Command::new(tool).arg("--version").output().is_err()) {
            Some(tool) => Err(tool),
            None => Ok(Self { directory: TempDir::new().unwrap(), _lock }),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Makes this the working directory and the home directory, which holds the user's key.
    fn set_environment<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.current_dir(&self.directory).env("HOME", self.directory.path());
        command.env_remove("XDG_STATE_HOME")
    }

    /// `arguments` are split at spaces.
    fn superlin(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_superlin"));
        self.set_environment(&mut command).args(arguments.split_whitespace());
        command
    }

    /// `options` are split at spaces, and `rest` are not.
    fn command(&self, options: &str, rest: &[&str]) -> Command {
        let mut command = self.superlin("run --json");
        let defaults = [("--threads", "2"), ("--budget", DEFAULT_BUDGET), ("--out", "out")];
        for (option, value) in defaults {
            let is_stored =
                options.contains("--resume") || option == "--threads" && options.contains("--like");
            if !is_stored && !options.contains(option) {
                command.args([option, value]);
            }
        }
        command.args(options.split_whitespace()).args(rest);
        command
    }

    fn run(&self, options: &str, rest: &[&str]) -> Output {
        self.command(options, rest).output().unwrap()
    }

    /// Runs into `out` until the run has a timing, and asserts that it succeeded. `configure` is
    /// called before each attempt.
    fn run_until_undisturbed(
        &self,
        options: &str,
        rest: &[&str],
        configure: impl Fn(&mut Command),
    ) -> Output {
        let mut words = options.split_whitespace().skip_while(|word| *word != "--budget");
        let budget = words.nth(1).unwrap_or(DEFAULT_BUDGET);
        let other_options = options.replace(&format!("--budget {budget}"), "");
        let seconds: f64 = budget.trim_end_matches('s').parse().unwrap();
        let mut messages = String::new();
        for attempt in 0..MAX_ATTEMPTS {
            if !options.contains("--resume") {
                let _ = fs::remove_dir_all(self.path("out"));
            }
            let options = format!("--budget {}s {other_options}", seconds * 2_f64.powi(attempt));
            let mut command = self.command(&options, rest);
            configure(&mut command);
            let output = command.output().unwrap();
            messages += &stderr(&output);
            if output.status.code() != Some(3) {
                assert_eq!(output.status.code(), Some(0), "{messages}");
                if parse_findings(&output).skipped.is_empty() {
                    return output;
                }
            }
        }
        panic!("all {MAX_ATTEMPTS} attempts were too disturbed: {messages}");
    }

    fn measure(&self, options: &str, rest: &[&str]) -> Findings {
        parse_findings(&self.run_until_undisturbed(options, rest, |_| ()))
    }

    fn measure_script(&self, options: &str, script: &str) -> Findings {
        self.measure(options, &["--", "sh", "-c", script])
    }

    /// mpirun refuses root, and another user may not reach the build directory.
    fn measure_without_root(&self, options: &str) -> Findings {
        const NOBODY: u32 = 65534;
        if fs::metadata("/proc/self").unwrap().uid() != 0 {
            return self.measure(options, &[]);
        }
        fs::copy(env!("CARGO_BIN_EXE_superlin"), self.path("superlin")).unwrap();
        std::os::unix::fs::chown(&self.directory, Some(NOBODY), Some(NOBODY)).unwrap();
        parse_findings(&self.run_until_undisturbed(options, &[], |command| {
            let mut copy = Command::new(self.path("superlin"));
            self.set_environment(&mut copy).args(command.get_args()).uid(NOBODY).gid(NOBODY);
            *command = copy;
        }))
    }

    /// What `superlin report` prints of `out`, without its line wrapping.
    fn report(&self, options: &str) -> String {
        let output = self.superlin(&format!("report out {options}")).output().unwrap();
        Vec::from_iter(String::from_utf8(output.stdout).unwrap().split_whitespace()).join(" ")
    }

    fn check_regression(&self) -> Output {
        self.superlin("compare out --fail-on rate --no-report").output().unwrap()
    }

    fn open_run(&self) -> Run {
        Run::open(&self.path("out")).unwrap()
    }

    /// Builds `source`, a path from this package, into the file `name`.
    fn compile(&self, compiler: &str, source: &str, name: &str, flags: &[&str]) {
        let mut command = Command::new(compiler);
        command.args(["-O2", "-Wall", "-Werror", "-fopenmp"]).args(flags);
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(source));
        assert!(command.arg("-o").arg(self.path(name)).status().unwrap().success());
    }

    fn compile_example(&self, compiler: &str, name: &str) {
        self.compile(compiler, &format!("../../examples/{name}.c"), name, &[]);
    }

    fn compile_fixture(&self, name: &str, flags: &[&str]) {
        self.compile("cc", &format!("tests/run/fixtures/{name}.c"), name, flags);
    }

    /// The processes that wrote their IDs to `pids`, once there are `count`.
    fn wait_for_pids(&self, count: usize) -> Vec<String> {
        for _ in 0..6000 {
            let text = fs::read_to_string(self.path("pids")).unwrap_or_default();
            if text.lines().count() >= count {
                return text.lines().map(str::to_owned).collect();
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("the program never started");
    }
}

/// `command`, started by the program and arguments in `wrapper`.
fn wrap_command(command: &Command, wrapper: &[&str]) -> Command {
    let mut wrapped = Command::new(wrapper[0]);
    wrapped.args(&wrapper[1..]).arg(command.get_program()).args(command.get_args());
    wrapped.current_dir(command.get_current_dir().unwrap());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapped.env(name, value),
            None => wrapped.env_remove(name),
        };
    }
    wrapped
}

fn parse_findings(output: &Output) -> Findings {
    serde_json::from_slice(&output.stdout).unwrap()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn read_all_files(directory: &Path) -> Vec<u8> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let read =
        |path: PathBuf| if path.is_dir() { read_all_files(&path) } else { fs::read(path).unwrap() };
    paths.flat_map(read).collect()
}

fn is_alive(pid: &str) -> bool {
    Path::new("/proc").join(pid).exists()
}

fn assert_close(value: f64, expected: f64) {
    assert!((value / expected - 1.0).abs() < 1e-5, "{value} is not {expected}");
}

/// Of the first cell.
fn get_program(findings: &Findings) -> &Program {
    findings.cells[0].details.program.as_ref().unwrap()
}

/// Of the first cell.
fn has_flaw(findings: &Findings, is_match: fn(&FlawKind) -> bool) -> bool {
    get_program(findings).flaws.iter().any(|flaw| is_match(&flaw.kind))
}
