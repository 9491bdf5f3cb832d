//! The shell commands around an execution, and the launcher that they share with it.

use std::{
    collections::{BTreeMap, HashMap},
    ffi::CString,
    fs, io,
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::atomic::AtomicBool,
};

use record::Command;

use crate::{
    Failure,
    fill::{Values, mentions, texts},
    identity::CodeMonitor,
    job::Job,
    launch::{Launch, Launcher},
    named,
    process::inherited_without,
    profile::MARKER,
    scratch::Scratch,
    shape::Shape,
};

pub struct Hooks<'a> {
    command: &'a Command,
    pub launcher: Launcher<'a>,
    /// Only a hook may change the program's files.
    pub code_monitor: CodeMonitor,
    /// The filled `--setup` script that ran last. It may have undone every earlier one.
    current_setup: Option<String>,
    /// By filled script: every `--setup-once` that ran, and every `--setup` that failed.
    final_results: HashMap<String, Result<(), Failure>>,
    /// What every launch sets, with placeholders unfilled.
    variables: BTreeMap<String, String>,
    uses_tmp: bool,
}

impl<'a> Hooks<'a> {
    pub fn new(command: &'a Command, stop: &'a AtomicBool) -> io::Result<Self> {
        let mut variables = command.environment.clone();
        variables.insert(MARKER.to_owned(), std::process::id().to_string());
        Ok(Self {
            command,
            launcher: Launcher::new(stop, inherited_without(&variables))?,
            code_monitor: CodeMonitor::default(),
            current_setup: None,
            final_results: HashMap::new(),
            variables,
            uses_tmp: mentions(texts(command), "tmp"),
        })
    }

    /// Runs the setup scripts that are due, and prepares each copy.
    pub fn prepare_execution(&mut self, shape: &Shape, scratch: &Scratch) -> Result<(), Failure> {
        for values in shape.values(scratch) {
            if values.copy == 0 {
                self.run_setup_once(&values).map_err(|failure| failure.of("--setup-once"))?;
                self.run_setup(&values).map_err(|failure| failure.of("--setup"))?;
            }
            if self.uses_tmp {
                self.code_monitor.allow_changes(|| recreate_directory(Path::new(&values.tmp())))?;
            }
            if let Some(script) = &self.command.prepare {
                self.run_script(script, &values).map_err(|failure| failure.of("--prepare"))?;
            }
        }
        Ok(())
    }

    pub fn check_execution(&mut self, shape: &Shape, scratch: &Scratch) -> Result<(), Failure> {
        let Some(script) = &self.command.check else { return Ok(()) };
        let result = shape.values(scratch).try_for_each(|values| self.run_script(script, &values));
        result.map_err(|failure| failure.of(&format!("--check of {}", shape.who())))
    }

    fn run_setup_once(&mut self, values: &Values) -> Result<(), Failure> {
        let Some(script) = &self.command.setup_once else { return Ok(()) };
        let script = filled(values, script)?;
        if !self.final_results.contains_key(&script) {
            let result = self.run_setup_script(&script, values);
            self.final_results.insert(script.clone(), result);
        }
        self.final_results[&script].clone()
    }

    fn run_setup(&mut self, values: &Values) -> Result<(), Failure> {
        let Some(script) = &self.command.setup else { return Ok(()) };
        let script = filled(values, script)?;
        if let Some(Err(failure)) = self.final_results.get(&script) {
            return Err(failure.clone());
        }
        if self.current_setup.take().as_ref() != Some(&script)
            && let Err(failure) = self.run_setup_script(&script, values)
        {
            self.final_results.insert(script, Err(failure.clone()));
            return Err(failure);
        }
        self.current_setup = Some(script);
        Ok(())
    }

    fn run_setup_script(&mut self, filled_script: &str, values: &Values) -> Result<(), Failure> {
        let job = self.create_shell_job(filled_script, values)?;
        self.code_monitor.allow_changes(|| self.launcher.run_setup(job))
    }

    /// Runs `--prepare` or `--check`.
    fn run_script(&mut self, script: &str, values: &Values) -> Result<(), Failure> {
        let job = self.create_shell_job(&filled(values, script)?, values)?;
        let timeout_seconds = self.command.timeout_seconds;
        let launch = Launch { reads_stdout: true, timeout_seconds, ..Launch::default() };
        self.code_monitor.allow_changes(|| self.launcher.run(&[job], launch).map(drop))
    }

    fn create_shell_job(&self, filled_script: &str, values: &Values) -> Result<Job, Failure> {
        self.create_job(&["sh", "-c", filled_script].map(str::to_owned), values)
    }

    pub fn create_job(&self, arguments: &[String], values: &Values) -> Result<Job, Failure> {
        let path = named::locate(&arguments[0]).unwrap_or_else(|| (&arguments[0]).into());
        let variable = |(name, value): (&String, &String)| {
            c_text(format!("{name}={}", filled(values, value)?).as_bytes())
        };
        let arguments = arguments.iter().map(|argument| c_text(argument.as_bytes()));
        Ok(Job {
            path: c_text(path.as_os_str().as_bytes())?,
            arguments: arguments.collect::<Result<_, _>>()?,
            variables: self.variables.iter().map(variable).collect::<Result<_, _>>()?,
            ..Job::default()
        })
    }
}

pub fn filled(values: &Values, text: &str) -> Result<String, Failure> {
    values.fill(text).map_err(|cause| Failure::new(cause.to_string()))
}

pub fn c_text(bytes: &[u8]) -> Result<CString, Failure> {
    CString::new(bytes).map_err(|_| Failure::new("contains a NUL character"))
}

fn recreate_directory(directory: &Path) -> Result<(), Failure> {
    // If the removal fails, so does the creation.
    let _ = fs::remove_dir_all(directory);
    fs::create_dir(directory)
        .map_err(|cause| Failure::new(format!("cannot create an empty {{tmp}}: {cause}")))
}
