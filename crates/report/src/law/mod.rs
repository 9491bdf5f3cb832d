//! What `law` prints and plots.

mod messages;

use std::collections::BTreeMap;

use analysis::{Estimate, sizes::geometric};
pub use messages::{LawHelp, format_error};
use scaling::laws::{Law, LawError, Results};
use serde_json::{Map, Value, json};

use figure::{Axis, Colour, Figure, Layer, Point, Style};

use crate::{fit::processors_axis, table::Table, text};

/// The ratio of neighbouring counts along a plotted curve.
const STEP: f64 = 1.04;
/// Curves for different inner levels, at most.
const MAX_CURVES: usize = 8;

/// A law's results at several counts of processors.
#[derive(Debug)]
pub struct Evaluation {
    law: &'static Law,
    /// Defaults included.
    parameters: BTreeMap<String, Vec<f64>>,
    /// The processors of each level, and the results there. Never empty.
    rows: Vec<(Vec<f64>, Results)>,
}

impl Evaluation {
    /// With no `counts`, takes those powers of two up to 64 at which the law is defined.
    pub fn new(
        law: &'static Law,
        mut parameters: BTreeMap<String, Vec<f64>>,
        counts: &[Vec<f64>],
    ) -> Result<Self, LawError> {
        for parameter in law.parameters {
            if let Some(default) = parameter.default {
                parameters.entry(parameter.name.to_owned()).or_insert(vec![default]);
            }
        }
        let row =
            |counts: Vec<f64>| law.evaluate(&parameters, &counts).map(|results| (counts, results));
        let mut rows: Vec<_> = counts.iter().cloned().map(row).collect::<Result<_, _>>()?;
        if counts.is_empty() {
            rows.extend((0..=6).filter_map(|power| row(vec![2_f64.powi(power)]).ok()));
        }
        if rows.is_empty() {
            rows.push(row(vec![2.0])?);
        }
        Ok(Self { law, parameters, rows })
    }

    /// Such as `f = 0.05, a = 0.5`.
    fn settings(&self) -> String {
        let settings = self.law.parameters.iter().map(|parameter| {
            format!("{} = {}", parameter.symbol, join_values(&self.parameters[parameter.name], ","))
        });
        settings.collect::<Vec<_>>().join(", ")
    }

    pub fn summary(&self) -> String {
        let names = self.rows[0].1.iter().map(|(name, _)| format!(">{}", name.replace('_', " ")));
        let mut table = Table::new([">p".to_owned()].into_iter().chain(names));
        for (counts, results) in &self.rows {
            let values = results.iter().map(|(_, value)| format_six_digits(*value));
            table.row([join_values(counts, " x ")].into_iter().chain(values));
        }
        let title = text::wrap("", &format!("{}, with {}", self.law.name, self.settings()));
        title + &table.terminal() + &text::wrap("  ", LawHelp::from_law(self.law).formula)
    }

    pub fn json(&self) -> String {
        let count =
            |count: f64| if count.fract() == 0.0 { json!(count as u64) } else { json!(count) };
        let row = |(counts, results): &(Vec<f64>, Results)| {
            let mut row: Map<String, Value> =
                results.iter().map(|(name, value)| (name.to_string(), json!(value))).collect();
            row.insert("threads".into(), count(counts.iter().product()));
            row.insert("levels".into(), counts.iter().copied().map(count).collect());
            row
        };
        let parameters: Map<String, Value> = (self.law.parameters.iter())
            .map(|parameter| {
                let values = &self.parameters[parameter.name];
                let value = if parameter.list { json!(values) } else { json!(values[0]) };
                (parameter.name.replace('-', "_"), value)
            })
            .collect();
        let values: Vec<_> = self.rows.iter().map(row).collect();
        let (name, formula) = (self.law.name, LawHelp::from_law(self.law).formula);
        crate::json::pretty(
            &json!({"law": name, "formula": formula, "parameters": parameters, "values": values}),
        )
    }

    /// Grows the outermost level, with one curve for each setting of the inner ones.
    pub fn figure(&self) -> Figure {
        let totals = self.rows.iter().map(|(counts, _)| counts.iter().product());
        let max_processors: f64 = totals.fold(4.0, f64::max);
        let (label, plotted) = (messages::axis(self.law), self.law.plotted);
        let mut inners: Vec<&[f64]> = self.rows.iter().map(|(counts, _)| &counts[1..]).collect();
        inners.sort_by(|a, b| a.iter().product::<f64>().total_cmp(&b.iter().product()));
        inners.dedup();
        let title = format!("{}: {}", self.law.name, self.settings());
        let mut figure = Figure::new(
            title,
            processors_axis(1.0, max_processors),
            Axis::linear(label).including(0.0),
        );
        figure.subtitle = LawHelp::from_law(self.law).formula.to_owned();
        for inner in inners.into_iter().take(MAX_CURVES) {
            let inner_processors: f64 = inner.iter().product();
            let outers = geometric(1.0, (max_processors / inner_processors).max(2.0), STEP);
            let mut outers: Vec<f64> = outers.into_iter().map(f64::round).collect();
            outers.dedup();
            for &result in plotted {
                let point = |&outer: &f64| {
                    let results =
                        self.law.evaluate(&self.parameters, &[&[outer], inner].concat()).ok()?;
                    let (_, value) = results.into_iter().find(|(name, _)| *name == result)?;
                    Some(Point::new(outer * inner_processors, Estimate::point(value)))
                };
                let name = match inner {
                    [] => result.replace('_', " "),
                    _ => format!("n x {}", join_values(inner, " x ")),
                };
                let colour = Colour::Series(figure.layers.len());
                figure.layers.push(Layer::line(
                    name,
                    colour,
                    Style::Solid,
                    outers.iter().filter_map(point),
                ));
            }
        }
        if label == "speedup" {
            let points = geometric(1.0, max_processors, STEP).into_iter().map(|p| (p, p)).collect();
            figure.layers.push(Layer::Reference {
                name: "S = p".into(),
                colour: Colour::Grey,
                points,
            });
        }
        figure
    }
}

fn join_values(values: &[f64], separator: &str) -> String {
    values.iter().map(|value| format_six_digits(*value)).collect::<Vec<_>>().join(separator)
}

/// Laws are exact, so they get more digits than measurements, and no trailing zeros.
fn format_six_digits(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().expect("a printed number parses");
    match value.abs() {
        0.0 => "0".to_owned(),
        1e-5..1e6 => rounded.to_string(),
        1e6..1e12 => value.round().to_string(),
        _ => format!("{rounded:e}"),
    }
}
