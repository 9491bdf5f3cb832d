//! A page that needs no other file.

use figure::WrittenTips;
use maud::{DOCTYPE, Html, html};
use rayon::prelude::*;

use super::parts::{Document, Finding, Part, Section};
use crate::text::{clean, shorten};

/// What the sections of series may take, which keeps the page under 5 MB.
const SERIES_BYTES: usize = 4_500_000;

const SCRIPTS: [&str; 3] =
    [include_str!("tips.js"), include_str!("save.js"), include_str!("print.js")];

impl Document<'_> {
    pub fn page(&self) -> String {
        let of_series = self.sections.par_iter().filter(|section| section.series.is_some());
        let mut series: Vec<String> =
            of_series.map(|section| body(section, 0).into_string()).collect();
        let (all, mut bytes) = (series.len(), 0);
        series.retain(|body| {
            bytes += body.len();
            bytes <= SERIES_BYTES
        });
        let series = Vec::from_iter(series.into_iter().map(Html::from_already_escaped));
        let shown = self
            .sections
            .iter()
            .filter(|section| section.series.is_none_or(|at| at < series.len()));
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (clean(&self.title)) " · superlin" }
                    style { (Html::from_already_escaped_const(include_str!("page.css"))) }
                }
                body {
                    header {
                        p.brand { "superlin" }
                        h1 { (clean(&self.title)) }
                        p { (clean(&self.subtitle)) }
                    }
                    nav { @for section in shown.clone() { a href={ "#" (id(section)) } { (shorten(&section.title, 24)) } } }
                    main {
                        @if series.len() < all {
                            p.alert { "This page has room for " (series.len()) " series; plots/ holds more." }
                        }
                        @for section in shown {
                            @if let Some(at) = section.series { (series[at]) } @else { (body(section, series.len())) }
                        }
                    }
                    div #tip role="status" hidden {}
                    script { @for script in SCRIPTS { (Html::from_already_escaped_const(script)) } }
                }
            }
        };
        page.into_string()
    }
}

fn id(section: &Section) -> String {
    section.series.map_or_else(|| section.title.to_lowercase().replace(' ', "-"), series_id)
}

fn series_id(index: usize) -> String {
    format!("series-{}", index + 1)
}

/// HTML needs neither of these, and they are a fifth of a table. Users' text has its `<` escaped.
fn compact(table: Html) -> Html {
    Html::from_already_escaped(
        table.into_string().replace("</td>", "").replace(r#"<td class="n">"#, "<td class=n>"),
    )
}

/// The first `linked` series have a section.
fn body(section: &Section, linked: usize) -> Html {
    let mut tips = WrittenTips::default();
    html! {
        section id=(id(section)) {
            h2 { (shorten(&section.title, 300)) }
            @for part in &section.parts { @match part {
                Part::Alert(text) => p.alert { (clean(text)) },
                Part::Headline(text) => p { strong { (clean(text)) } },
                Part::Finding(Finding { series, badge, name, verdict, cause }) => div.finding {
                    span.badge.found[*badge == "superlinear"] { (badge) }
                    span {
                        a href=[(*series < linked).then(|| format!("#{}", series_id(*series)))] { (name) }
                        " " (clean(verdict))
                        @if let Some(cause) = cause { span.muted { (clean(cause)) } }
                    }
                },
                Part::Paragraph(text) => p { (clean(text)) },
                Part::Remark(text) => p.muted { (clean(text)) },
                Part::Statements(statements) => dl { @for (label, fact) in statements { dt { (label) } dd { (clean(fact)) } } },
                Part::Table { title, table, remarks, open } => details open[*open] {
                    summary { (clean(title)) }
                    @if !table.is_empty() { (compact(table.html())) }
                    @for remark in remarks { p.muted { (clean(remark)) } }
                },
                Part::Figures(figures) => div.figures {
                    @for figure in figures { figure { div.plot { (Html::from_already_escaped(figure.svg_with_tips(&mut tips))) } } }
                },
                Part::Drawing(drawing) => (drawing),
            } }
        }
    }
}
