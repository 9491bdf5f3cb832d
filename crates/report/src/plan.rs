//! What a sweep is going to do.

use record::Plan;

use crate::{text, view};

/// The plan that `--dry-run` shows. `cells` is how many it starts from.
pub fn plan_summary(plan: &Plan, cells: usize) -> String {
    let mut summary = text::hanging(&format!(
        "{}{}, to within {} or for at most {}.",
        text::count(cells, "cell"),
        if plan.refine { " and more at the regions' edges" } else { "" },
        text::percent(plan.precision),
        record::units::seconds(plan.budget_seconds),
    ));
    summary += "\n";
    for team in &plan.teams {
        let curve = view::curve(team);
        let cpus = text::cpu_list(&team.cpus);
        summary += &text::hanging(&format!(
            "{}, {}: CPUs {cpus}",
            text::team(&curve),
            text::layouts(&curve)
        ));
    }
    summary += "\n";
    for series in &plan.series {
        let sizes = if series.sizes.is_empty() {
            String::new()
        } else {
            format!(": N = {}", text::list(&series.sizes))
        };
        summary += &text::hanging(&format!("{}{sizes}", series.name));
    }
    summary
}
