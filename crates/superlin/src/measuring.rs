//! What every measuring command does around its backend: the folder, the CPUs, Ctrl-C and progress.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hasher},
    io::Read,
    path::PathBuf,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use anyhow::Context;
use machine::CpuClaim;
use measure::{Backend, Sweep};
use planner::{Goal, Planner};
use record::{Block, Build, Header, Machine, Plan, Probe, Run, RunWriter, Team};

use crate::{
    options::Measuring,
    output::{self, Printer},
    progress::Progress,
    status::{Status, wrong_usage},
    stop::{self, STOP},
};

/// A run that is open for new blocks, with its CPUs claimed.
pub struct Recording {
    pub header: Header,
    blocks: Vec<Block>,
    writer: RunWriter,
    folder: PathBuf,
    writes_report: bool,
    claimed: Instant,
    _claims: Vec<CpuClaim>,
}

impl Recording {
    /// `prepare` may add to the header once the CPUs are ours.
    pub fn start(
        options: &Measuring,
        job: &str,
        machine: Machine,
        plan: Plan,
        prepare: impl FnOnce(&mut Header) -> anyhow::Result<()>,
    ) -> anyhow::Result<Self> {
        let destination = output::select_directory(options.out.as_deref(), job)?;
        let (claims, claimed) = (claim(&plan.teams), Instant::now());
        stop::on_signals();
        let mut header = Header {
            started: Some(output::timestamp()),
            machine: Some(machine),
            build: Some(this_build()?),
            unfinished: true,
            ..Header::new(plan)
        };
        prepare(&mut header)?;
        let writer = RunWriter::create(&destination, &header)?;
        let folder = writer.directory().to_owned();
        Ok(Self {
            header,
            blocks: Vec::new(),
            writer,
            folder,
            writes_report: !options.no_report,
            claimed,
            _claims: claims,
        })
    }

    /// `asked` is the plan of the command line, if that says what to measure.
    pub fn resume(
        options: &Measuring,
        folder: PathBuf,
        machine: &Machine,
        asked: Option<Plan>,
    ) -> anyhow::Result<Self> {
        let (writer, Run { mut header, blocks }) = RunWriter::resume(&folder)?;
        let refuse = |what: &str| {
            Err(wrong_usage(format!("cannot resume {}: {what}; start a new run", folder.display())))
        };
        let hardware = |machine: &Machine| {
            (machine.cpu_model.clone(), machine.family, machine.model, machine.topology.clone())
        };
        let cells = |plan: &Plan| {
            (plan.source.clone(), plan.series.clone(), plan.teams.clone(), plan.pages, plan.shard)
        };
        if header.machine.as_ref().map(hardware) != Some(hardware(machine)) {
            return refuse("it was measured on another CPU, or under another affinity mask");
        } else if header.build != Some(this_build()?) {
            return refuse("it was measured by another build");
        } else if asked.is_some_and(|asked| cells(&asked) != cells(&header.plan)) {
            return refuse("these options ask for other cells than it has");
        } else if options.tolerance.is_some_and(|tolerance| tolerance != header.plan.tolerance) {
            return refuse("it has another --tolerance, which `superlin report` can change");
        }
        header.plan.budget_seconds = options.budget.unwrap_or(header.plan.budget_seconds);
        header.plan.precision = options.precision.unwrap_or(header.plan.precision);
        header.unfinished = true;
        writer.replace_header(&header)?;
        let (claims, claimed) = (claim(&header.plan.teams), Instant::now());
        stop::on_signals();
        Ok(Self {
            header,
            blocks,
            writer,
            folder,
            writes_report: !options.no_report,
            claimed,
            _claims: claims,
        })
    }

    /// Probes the machine, unless that was done before. A probe that was stopped is not kept.
    pub fn probe(
        &mut self,
        probe: impl FnOnce(&Header) -> anyhow::Result<Probe>,
    ) -> anyhow::Result<()> {
        if self.header.probe.is_none() {
            let probed = probe(&self.header)?;
            self.header.probe = (!STOP.load(Relaxed)).then_some(probed);
        }
        self.store_header()
    }

    pub fn store_header(&self) -> anyhow::Result<()> {
        Ok(self.writer.replace_header(&self.header)?)
    }

    /// Sweeps, and reports. If it `completes`, every planned cell gets its label whatever the budget.
    pub fn finish(
        mut self,
        backend: &mut dyn Backend,
        completes: bool,
        printer: Printer,
    ) -> anyhow::Result<Status> {
        let plan = &self.header.plan;
        let goal = if completes { Goal::LabelEveryCell } else { Goal::WithinBudget };
        let mut planner = Planner::new(&self.header, goal);
        let mut progress = Progress::new(plan.budget_seconds);
        let swept = Sweep {
            plan,
            topology: &self.header.machine.as_ref().context("the run has no machine")?.topology,
            backend,
            stop: &STOP,
            setup_seconds: self.claimed.elapsed().as_secs_f64(),
        }
        .run(
            &mut self.blocks,
            |blocks, seconds| planner.get_next_action(blocks, seconds),
            |block| {
                progress.after(block, plan);
                Ok(self.writer.append(block)?)
            },
        );
        drop(progress);
        let go_on =
            format!("go on with --resume {}", shlex::try_quote(&self.folder.to_string_lossy())?);
        swept.map_err(|error| match error {
            measure::Error::RunDirectory(cause) => {
                anyhow::anyhow!("{cause}; the finished blocks are kept, so make room and {go_on}")
            }
            other => other.into(),
        })?;
        self.writer.sync()?;
        self.header.unfinished = STOP.load(Relaxed);
        self.writer.replace_header(&self.header)?;
        let run = Run { header: self.header, blocks: self.blocks };
        let findings = analysis::analyse(&run);
        printer.findings(&run, &findings)?;
        let status = output::conclude(&run, &findings, self.writes_report.then_some(&self.folder))?;
        if STOP.load(Relaxed) {
            output::say(format_args!("Stopped early; {go_on}"));
            return Ok(Status::Failed);
        }
        Ok(status)
    }
}

/// Waits until no other superlin measures on these teams' CPUs. Taking them in order of their
/// numbers rules out a deadlock.
pub fn claim(teams: &[Team]) -> Vec<CpuClaim> {
    let cpus: BTreeSet<u32> = teams.iter().flat_map(|team| team.cpus.iter().copied()).collect();
    let mut told = false;
    let claim = |cpu| loop {
        if let Some(claim) = CpuClaim::try_new(cpu) {
            break claim;
        }
        if !std::mem::replace(&mut told, true) {
            output::warn(format_args!(
                "another superlin is measuring on CPU {cpu}; waiting for it to end"
            ));
        }
        std::thread::sleep(Duration::from_millis(200));
    };
    cpus.into_iter().map(claim).collect()
}

/// What `--dry-run` prints.
pub fn show_plan(plan: &Plan, printer: Printer) -> anyhow::Result<Status> {
    printer.show(&serde_json::json!({ "plan": plan }), || {
        report::plan_summary(plan, plan.cells().len())
    })?;
    Ok(Status::Done)
}

fn this_build() -> anyhow::Result<Build> {
    // An executable's first page holds the linker's hash of the rest, and its segments' sizes.
    let (mut hasher, mut first_page) = (DefaultHasher::new(), [0; 4096]);
    let read =
        std::fs::File::open("/proc/self/exe").and_then(|mut file| file.read_exact(&mut first_page));
    read.context("cannot read this program's own file")?;
    hasher.write(&first_page);
    Ok(Build {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        compiler: env!("SUPERLIN_COMPILER").to_owned(),
        optimised: matches!(env!("SUPERLIN_OPT_LEVEL"), "2" | "3"),
        vector: kernels::vector::instruction_set().to_owned(),
        fingerprint: format!("{:016x}", hasher.finish()),
    })
}
