//! A machine's caches, counters, limits and teams, and the probe beside hwloc's claims.

use std::collections::{BTreeMap, BTreeSet};

use record::{Cpu, Machine, Probe, Team, Topology, units};

use crate::{
    document::{Document, Part},
    table::Table,
    text::{self, Statement},
    view::curve,
};

/// What `superlin machine` prints.
pub fn machine_summary(machine: &Machine, teams: &[Team], probe: Option<&Probe>) -> String {
    Document::from_iter(parts(machine, teams, probe)).terminal()
}

fn distinct<T: Ord>(topology: &Topology, key: impl Fn(&Cpu) -> T) -> usize {
    topology.cpus.iter().map(key).collect::<BTreeSet<_>>().len()
}

/// Such as `AMD EPYC 7763: 128 CPUs on 64 cores, 1 package, 4 NUMA nodes`.
pub(crate) fn one_line(machine: &Machine) -> String {
    let topology = &machine.topology;
    let several = |count, noun| (count > 1).then(|| format!(", {}", text::count(count, noun)));
    let extras = [
        several(distinct(topology, |cpu| cpu.package), "package"),
        several(
            topology.cpus.iter().filter_map(|cpu| cpu.node).collect::<BTreeSet<_>>().len(),
            "NUMA node",
        ),
        several(distinct(topology, |cpu| cpu.kind), "core kind"),
        machine.virtual_machine.then(|| ", virtual machine".to_owned()),
    ];
    format!(
        "{}: {} on {}{}",
        if machine.cpu_model.is_empty() { "Unknown CPU" } else { &machine.cpu_model },
        text::count(topology.cpus.len(), "CPU"),
        text::count(distinct(topology, |cpu| cpu.core), "core"),
        String::from_iter(extras.into_iter().flatten()),
    )
}

pub(crate) fn absent_counters(machine: &Machine) -> impl Iterator<Item = String> {
    let none = machine.counters.events.is_empty() && machine.counters.absent.len() == 1;
    let stand_ins = "software clocks stood in for them, so the counts say nothing of the hardware";
    let stand_ins = machine.counters.stand_ins.then(|| stand_ins.to_owned());
    stand_ins.into_iter().chain(machine.counters.absent.iter().map(move |absent| match none {
        true => format!("absent: {}", absent.reason),
        false => format!("{} absent: {}", text::list(&absent.counters), absent.reason),
    }))
}

/// Of those among `cpus`.
pub(crate) fn without_local_memory(topology: &Topology, cpus: &[u32]) -> Option<String> {
    let remote = |id: &u32| topology.cpu(*id).is_some_and(|cpu| cpu.node.is_none());
    let remote: Vec<u32> = cpus.iter().copied().filter(remote).collect();
    (!remote.is_empty()).then(|| {
        format!(
            "CPUs {} may use no local memory, so their data lies on another NUMA node; the baseline runs on them only where its team has no others",
            text::cpu_list(&remote)
        )
    })
}

/// Cores that no team uses because they are of another kind.
pub(crate) fn other_kinds(topology: &Topology, used: &[u32]) -> Option<String> {
    let kinds: BTreeSet<u32> = used.iter().filter_map(|&id| Some(topology.cpu(id)?.kind)).collect();
    let others = topology.cpus.iter().filter(|cpu| !kinds.is_empty() && !kinds.contains(&cpu.kind));
    let others: Vec<u32> = others.map(|cpu| cpu.id).collect();
    (!others.is_empty()).then(|| {
        format!(
            "CPUs {} are another kind of core and are left out; `--layouts mixed` uses them",
            text::cpu_list(&others)
        )
    })
}

fn statements(machine: &Machine) -> Vec<Statement> {
    let cpus: Vec<u32> = machine.topology.cpus.iter().map(|cpu| cpu.id).collect();
    let family = machine.family.zip(machine.model);
    let quota = match machine.cpu_quota {
        Some(quota) => Some(format!("the cgroup allows the time of {} CPUs", text::number(quota))),
        None => machine.origin.is_a_host().then(|| "no cgroup CPU quota".to_owned()),
    };
    let statements = [
        ("origin", text::origin_notice(machine).map(str::to_owned)),
        ("vendor", family.map(|(f, m)| format!("{}, family {f}, model {m}", machine.vendor))),
        ("CPUs", Some(text::cpu_list(&cpus))),
        ("caches", machine.topology.caches.is_empty().then(|| "none are listed".to_owned())),
        ("memory", without_local_memory(&machine.topology, &cpus)),
        ("system", machine.os_release.clone()),
        ("governor", machine.governor.clone()),
        ("limits", quota),
    ];
    let known = statements.into_iter().filter_map(|(label, fact)| Some((label, fact?)));
    known.chain(absent_counters(machine).map(|reason| ("counters", reason))).collect()
}

pub(crate) fn parts<'a>(machine: &Machine, teams: &[Team], probe: Option<&Probe>) -> Vec<Part<'a>> {
    let mut counters = Table::new(["counter", "event"]);
    for event in &machine.counters.events {
        counters.row([event.counter.name(), &event.name]);
    }
    let tables = [
        ("Caches", caches(&machine.topology)),
        ("Probe", probe.map(probed).unwrap_or_default()),
        ("Counters", counters),
        ("Teams", placed(&machine.topology, teams, probe)),
    ];
    let notice = text::origin_notice(machine);
    let filled = tables.into_iter().filter(|(_, table)| !table.is_empty());
    let tables = filled.map(|(title, table)| {
        let (table, open) = (table.with_notice(notice), title == "Probe");
        Part::Table { title: title.to_owned(), table, remarks: Vec::new(), open }
    });
    [Part::Headline(one_line(machine)), Part::Statements(statements(machine))]
        .into_iter()
        .chain(tables)
        .collect()
}

fn caches(topology: &Topology) -> Table {
    let mut kinds: BTreeMap<_, usize> = BTreeMap::new();
    for cache in &topology.caches {
        let cores = cache.cpus.iter().filter_map(|&id| Some(topology.cpu(id)?.core));
        let cores = cores.collect::<BTreeSet<_>>().len();
        *kinds
            .entry((cache.level, cache.bytes, cache.ways, cache.line_bytes, cores))
            .or_default() += 1;
    }
    let mut table = Table::new(["level", ">size", ">count", ">cores each", ">ways", ">line"]);
    for ((level, bytes, ways, line, cores), count) in kinds {
        table.row([
            format!("L{level}"),
            units::bytes(bytes as f64),
            count.to_string(),
            cores.to_string(),
            text::optional(ways),
            units::bytes(line.into()),
        ]);
    }
    table
}

fn probed(probe: &Probe) -> Table {
    let mut table = Table::new([
        "level",
        ">hwloc",
        ">measured",
        "hwloc",
        "measured",
        ">latency",
        ">one core",
        ">each of two",
    ]);
    let bytes = |bytes: Option<u64>| bytes.map(|bytes| units::bytes(bytes as f64));
    let sharing =
        |shared: Option<bool>| shared.map(|s| if s { "shared" } else { "private" }.into());
    for level in &probe.levels {
        let row = [
            Some(level.level.map_or("memory".to_owned(), |level| format!("L{level}"))),
            bytes(level.claimed_bytes),
            bytes(level.measured_bytes),
            sharing(level.claimed_shared),
            sharing(level.measured_shared),
            Some(units::seconds(level.latency_seconds)),
            Some(units::rate(level.bytes_per_second, "B")),
            level.pair_rate_ratio.map(|ratio| units::rate(level.bytes_per_second * ratio, "B")),
        ];
        table.row(row.map(Option::unwrap_or_default));
    }
    table
}

fn placed(topology: &Topology, teams: &[Team], probe: Option<&Probe>) -> Table {
    let levels = topology.levels();
    let totals = levels.iter().map(|level| format!(">total L{level}"));
    let first = [">p", "layout"].map(str::to_owned).into_iter();
    let mut table = Table::new(first.chain(totals).chain([">barrier", "CPUs"].map(str::to_owned)));
    for (index, team) in teams.iter().enumerate().filter(|(_, team)| !team.cpus.is_empty()) {
        let total = |&level: &u8| units::bytes(topology.capacity(level, &team.cpus) as f64);
        let barrier = probe.and_then(|probe| probe.barrier_seconds.get(index));
        let mut row = vec![team.processors().to_string(), text::layouts(&curve(team))];
        row.extend(levels.iter().map(total));
        row.push(barrier.map(|&seconds| units::seconds(seconds)).unwrap_or_default());
        row.push(text::cpu_list(&team.cpus).replace(',', ", "));
        table.row(row);
    }
    table
}
