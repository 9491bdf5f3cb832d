//! Regions along the processor count, for a fixed size and layout.

use std::collections::BTreeMap;

use crate::findings::{Cell, ThreadRegion};

/// A team that stands for several layouts counts in each.
pub fn find_thread_regions(cells: &[Cell], plan: &record::Plan) -> Vec<ThreadRegion> {
    let mut regions = Vec::new();
    let weak: std::collections::HashSet<&str> = plan
        .series
        .iter()
        .filter(|series| series.scaling == record::Scaling::Weak)
        .map(|series| &*series.name)
        .collect();
    for series in cells.chunk_by(|a, b| a.curve.series == b.curve.series) {
        let name = &series[0].curve.series;
        // An imported weak-scaling curve has another size at every p.
        let has_sizes = !(weak.contains(name.as_str()) && plan.is_imported());
        let mut lines: BTreeMap<_, Vec<&Cell>> = BTreeMap::new();
        for cell in series {
            for layout in std::iter::once(cell.curve.layout)
                .chain(cell.curve.coincides.iter().copied().map(Some))
            {
                lines
                    .entry((layout, if has_sizes { cell.size } else { None }))
                    .or_default()
                    .push(cell);
            }
        }
        for ((layout, size), mut line) in lines {
            line.sort_by(|a, b| a.curve.processors.total_cmp(&b.curve.processors));
            regions.extend(line.chunk_by(|a, b| a.label == b.label).map(|run| ThreadRegion {
                series: name.clone(),
                size,
                layout,
                label: run[0].label,
                from_threads: run[0].curve.processors,
                to_threads: run[run.len() - 1].curve.processors,
            }));
        }
    }
    regions
}
