//! From the options to a [`Command`], with its mistakes caught before anything runs.

use std::path::Path;

use program::{
    fill::{PlannedValues, Values, braces, mentions, placeholders, texts},
    named::locate,
};
use record::{Command, Plan, Several, TimeUnit};

use crate::{options::seconds, status::wrong_usage};

const MOST_VALUES: usize = 16;
const SHELL_WORDS: [&str; 7] = ["|", "||", "&&", ";", "<", ">", ">>"];

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The program")]
pub struct Program {
    /// The program and its arguments, after --
    #[arg(value_name = "COMMAND", trailing_var_arg = true)]
    arguments: Vec<String>,
    /// Use the time that the program prints: 'solve time: (\S+)'
    #[arg(long, value_name = "REGEX", group = "printed")]
    time: Option<String>,
    /// Use the rate that the program prints, such as MB/s or ns/day: 'rate: (\S+)'
    #[arg(long, value_name = "REGEX", group = "printed", conflicts_with_all = ["work", "weak"])]
    rate: Option<String>,
    /// Count the work that the program prints, such as nodes or conflicts: 'nodes: (\S+)'
    #[arg(long, value_name = "REGEX", conflicts_with_all = ["work", "weak"])]
    work_from: Option<String>,
    /// What counts if the pattern matches several times: sum, mean, slowest, first or last
    #[arg(long, value_name = "WHICH")]
    matches: Option<Several>,
    /// Of a printed time that names none: ns, us, ms, s, min or h [default: s]
    #[arg(long, value_name = "UNIT", requires = "time")]
    time_unit: Option<TimeUnit>,
    /// The best serial program, in place of COMMAND on one thread; quoted as one argument
    #[arg(long, value_name = "COMMAND")]
    baseline: Option<String>,
    /// A shell command to run once for each {size} and --param value in it, such as an input
    /// generator or the start of a server
    #[arg(long, value_name = "SHELL")]
    setup_once: Option<String>,
    /// A shell command to run first, and again whenever a {size} or --param value in it changes,
    /// such as a build
    #[arg(long, value_name = "SHELL")]
    setup: Option<String>,
    /// A shell command to run before every execution
    #[arg(long, value_name = "SHELL")]
    prepare: Option<String>,
    /// A shell command that must succeed after every execution; {stdout} is a file of its output
    #[arg(long, value_name = "SHELL")]
    check: Option<String>,
    /// A file for the program's standard input [default: none]
    #[arg(long, value_name = "FILE")]
    stdin: Option<String>,
    /// End an execution that takes longer, and fail its cell
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    timeout: Option<f64>,
    /// The exit statuses that mean success, such as 10,20 [default: 0]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    accept_status: Vec<u8>,
    /// Measure in turn with each value in place of {NAME}, and compare them with the first
    #[arg(long, value_name = "NAME=A,B", value_parser = param)]
    pub param: Option<Param>,
    /// Let the `copies` control run the baseline several times at once with no sandbox, so that
    /// the copies may write to the same files
    #[arg(long)]
    pub allow_copies: bool,
    /// Store the command as typed, secrets and all [default: an outline that is fit to publish]
    #[arg(long)]
    pub publish_command: bool,
}

#[derive(Clone, PartialEq)]
pub struct Param {
    pub name: String,
    pub values: Vec<String>,
}

fn param(text: &str) -> Result<Param, String> {
    let (name, values) =
        text.split_once('=').ok_or("expected a name and its values, such as build=old,new")?;
    let values = Vec::from_iter(values.split_terminator(',').map(|value| value.trim().to_owned()));
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        Err("the name may have only letters, digits and _".to_owned())
    } else if name != "param" && placeholders(&format!("{{{name}}}")).next().is_some() {
        Err(format!("{{{name}}} is superlin's own; choose another name"))
    } else if !(2..=MOST_VALUES).contains(&values.len())
        || std::collections::BTreeSet::from_iter(&values).len() < values.len()
    {
        Err(format!("give from 2 to {MOST_VALUES} different values"))
    } else {
        Ok(Param { name: name.to_owned(), values })
    }
}

impl Program {
    pub fn is_given(&self) -> bool {
        let Self { publish_command, allow_copies, .. } = *self;
        *self != Self { publish_command, allow_copies, ..Self::default() }
    }

    /// A stored command has one name for any parameter.
    fn with_param(&self, text: &str) -> String {
        self.param.as_ref().map_or(text.to_owned(), |param| {
            text.replace(&format!("{{{}}}", param.name), "{param}")
        })
    }

    pub fn command(&self) -> anyhow::Result<Command> {
        let [baseline, setup_once, setup, prepare, check, stdin] = [
            &self.baseline,
            &self.setup_once,
            &self.setup,
            &self.prepare,
            &self.check,
            &self.stdin,
        ]
        .map(|text| text.as_ref().map(|text| self.with_param(text)));
        let arguments = Vec::from_iter(self.arguments.iter().map(|text| self.with_param(text)));
        let baseline = baseline.as_deref().map(words).transpose()?;
        let Some(program) = arguments.first() else {
            return Err(wrong_usage("name the program after --, as in `superlin run -- ./app`"));
        };
        // What --setup makes or a placeholder names cannot be looked at yet.
        let has_setup = setup.is_some() || setup_once.is_some();
        let is_there = |path: &&String| !has_setup && placeholders(path).next().is_none();
        if let Some(path) = stdin.as_ref().filter(is_there).filter(|p| !Path::new(p).is_file()) {
            return Err(wrong_usage(format!(
                "--stdin {path} is not a file; a pipe cannot be read twice, so save it first"
            )));
        }
        let programs = baseline.iter().map(|words| &words[0]).chain([program]);
        programs.filter(is_there).try_for_each(|name| find(name))?;
        let command = Command {
            arguments: arguments.clone(),
            baseline,
            environment: program::environment(),
            timer: self.time.clone().or(self.rate.clone()),
            timer_is_rate: self.rate.is_some(),
            work_from: self.work_from.clone(),
            time_unit: self.time_unit.unwrap_or_default(),
            several: self.matches,
            accepted_statuses: self.accept_status.clone(),
            setup_once,
            setup,
            prepare,
            check,
            stdin,
            timeout_seconds: self.timeout,
            ..Command::default()
        };
        let option = if command.timer_is_rate { "--rate" } else { "--time" };
        program::reader(&command)
            .map_err(|cause| wrong_usage(format!("{option} is not usable: {cause}")))?;
        program::work_reader(&command)
            .map_err(|cause| wrong_usage(format!("--work-from is not usable: {cause}")))?;
        match (&self.param, mentions(texts(&command), "param")) {
            (Some(param), false) => {
                return Err(wrong_usage(format!(
                    "--param would change nothing; put {{{}}} in the command",
                    param.name
                )));
            }
            (None, true) => return Err(wrong_usage("the command has {param}, so give --param")),
            _ => {}
        }
        if command.several.is_some() && command.timer.is_none() && command.work_from.is_none() {
            return Err(wrong_usage("--matches needs --time, --rate or --work-from"));
        }
        Ok(command)
    }
}

fn words(baseline: &str) -> anyhow::Result<Vec<String>> {
    let words = shlex::split(baseline).filter(|words| !words.is_empty());
    let words = words.ok_or_else(|| wrong_usage("--baseline is empty or has an open quote"))?;
    match words.iter().find(|word| SHELL_WORDS.contains(&word.as_str())) {
        Some(word) => Err(wrong_usage(format!(
            "--baseline is run with no shell, so `{word}` would be an argument; use --stdin or sh -c"
        ))),
        None => Ok(words),
    }
}

fn find(program: &str) -> anyhow::Result<()> {
    locate(program).map(drop).ok_or_else(|| {
        let remedy = match Path::new(program) {
            _ if locate(&format!("./{program}")).is_some() => "write ./ before it",
            path if path.is_file() => "make it executable with chmod +x",
            _ if program.contains(' ') => "give the program and its arguments as separate words",
            _ if program.contains('=') => "write `env` before a variable",
            _ => "there is no such program",
        };
        wrong_usage(format!("cannot run {program:?}: {remedy}"))
    })
}

pub fn check_placeholders(command: &Command, sized: bool, ranked: bool) -> anyhow::Result<()> {
    let meant = |name: &str| match name.to_lowercase().as_str() {
        _ if ["threads", "size", "ranks"].contains(&name) => None,
        "thread" | "threads" | "nthreads" | "num_threads" => Some("threads"),
        "size" | "sizes" => Some("size"),
        "rank" | "ranks" | "nranks" | "np" => Some("ranks"),
        _ => None,
    };
    let mut names = texts(command).flat_map(|text| braces(text)).map(|(_, name)| name);
    if let Some((typed, meant)) = names.find_map(|name| Some((name, meant(name)?))) {
        return Err(wrong_usage(format!("{{{typed}}} is not filled in; write {{{meant}}}")));
    }
    let (has_size, has_ranks) =
        (mentions(texts(command), "size"), mentions(&command.arguments, "ranks"));
    let mistakes = [
        (has_size && !sized, "the command has {size}, so give --sizes"),
        (sized && !has_size, "--sizes would change nothing; put {size} in the command"),
        (has_ranks && !ranked, "the command has {ranks}, so give --ranks"),
        (
            ranked && !has_ranks,
            "--ranks needs a launcher, as in `-- mpirun -n {ranks} --map-by slot:PE={threads} ./app` (Open MPI), `-- mpiexec -n {ranks} -bind-to core:{threads} ./app` (MPICH) or `-- srun -n {ranks} -c {threads} --hint=nomultithread ./app`",
        ),
        (
            mentions(command.setup.iter().chain(&command.setup_once), "tmp"),
            "{tmp} is emptied after --setup; write to {data} there",
        ),
    ];
    mistakes.iter().find(|(made, _)| *made).map_or(Ok(()), |(_, text)| Err(wrong_usage(text)))
}

/// Fills in both sides of every cell, so that none fails on its arithmetic hours into a run.
pub fn check_values(command: &Command, plan: &Plan) -> anyhow::Result<()> {
    let computed: Vec<&str> =
        texts(command).flat_map(|text| placeholders(text).map(|(range, _)| &text[range])).collect();
    for (_, values) in PlannedValues::new(plan).iter() {
        computed.iter().try_for_each(|text| values.fill(text).map(drop)).map_err(|cause| {
            let Values { threads, ranks, size, .. } = values;
            let size = size.map(|size| format!(" at size {size}")).unwrap_or_default();
            wrong_usage(format!("for {ranks} x {threads} threads{size}, the command {cause}"))
        })?;
    }
    Ok(())
}
