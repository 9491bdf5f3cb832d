//! A drawing of the cache hierarchy, with a row under it for each team's CPUs.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use maud::{Html, html};
use record::{Cpu, Machine, Team, Topology, units};

use crate::{text, view};

/// Boxes are labelled inside while a row has no more than this.
const MAX_LABELLED: usize = 16;
const MAX_TEAMS: usize = 48;

/// A row of boxes. Neighbouring columns with one key share a box.
struct Row {
    name: String,
    columns: Vec<Option<Part>>,
}

#[derive(Clone, PartialEq)]
struct Part {
    key: usize,
    class: &'static str,
    label: String,
}

pub fn hierarchy(machine: &Machine, teams: &[Team]) -> Html {
    let topology = &machine.topology;
    let mut caches = BTreeMap::new();
    for (index, cache) in topology.caches.iter().enumerate() {
        caches.extend(cache.cpus.iter().map(|&cpu| ((cache.level, cpu), index)));
    }
    let levels: Vec<u8> = topology.levels().into_iter().rev().collect();
    let mut cpus: Vec<&Cpu> = topology.cpus.iter().collect();
    cpus.sort_by_cached_key(|cpu| {
        let above: Vec<_> = levels.iter().map(|&level| caches.get(&(level, cpu.id))).collect();
        (cpu.package, cpu.node, above, cpu.core)
    });

    let row = |name: String, part: &dyn Fn(&Cpu) -> Option<Part>| Row {
        name,
        columns: cpus.iter().map(|cpu| part(cpu)).collect(),
    };
    let numbered =
        |class, number: u32| Part { key: number as usize, class, label: number.to_string() };
    let mut rows = vec![
        row("package".into(), &|cpu| Some(numbered("group", cpu.package))),
        row("NUMA node".into(), &|cpu| Some(numbered("group", cpu.node?))),
    ];
    for &level in &levels {
        rows.push(row(level_name(topology, level), &|cpu| {
            let key = *caches.get(&(level, cpu.id))?;
            Some(Part {
                key,
                class: "cache",
                label: units::bytes(topology.caches[key].bytes as f64),
            })
        }));
    }
    rows.push(row("CPU".into(), &|cpu| Some(numbered("group", cpu.id))));
    for team in teams.iter().filter(|team| !team.cpus.is_empty()).take(MAX_TEAMS) {
        let used: HashSet<_> = team.cpus.iter().collect();
        rows.push(row(text::placed_team(&view::curve(team)), &|cpu| {
            Some(match used.contains(&cpu.id) {
                true => numbered("used", cpu.id),
                false => Part { key: usize::MAX, class: "", label: String::new() },
            })
        }));
    }
    let columns =
        format!("grid-template-columns: max-content repeat({}, minmax(2px, 9rem))", cpus.len());
    html! {
        @if let Some(notice) = text::origin_notice(machine) { p.alert { (notice) } }
        div.scroll { div.hierarchy style=(columns) { @for row in &rows { (draw(row)) } } }
    }
}

/// Such as `L2, 1.25 MiB`.
fn level_name(topology: &Topology, level: u8) -> String {
    let caches = topology.caches.iter().filter(|cache| cache.level == level);
    let sizes: BTreeSet<u64> = caches.map(|cache| cache.bytes).collect();
    format!("L{level}, {}", text::list(sizes.into_iter().map(|size| units::bytes(size as f64))))
}

fn draw(row: &Row) -> Html {
    let boxes = || row.columns.chunk_by(PartialEq::eq);
    let labelled = |span: usize| span * MAX_LABELLED >= row.columns.len();
    html! {
        b { (row.name) }
        @for columns in boxes() {
            @let span = (columns.len() > 1).then(|| format!("grid-column: span {}", columns.len()));
            @match &columns[0] {
                Some(part) => i class=(part.class) style=[span] data-tip=(part.label) {
                    @if labelled(columns.len()) { (part.label) }
                },
                None => span style=[span] {},
            }
        }
    }
}
