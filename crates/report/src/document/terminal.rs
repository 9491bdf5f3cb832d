use super::parts::{Document, Finding, Part, Section};
use crate::text;

impl Document<'_> {
    pub fn terminal(&self) -> String {
        let sections = self.sections.iter().map(section).filter(|text| !text.is_empty());
        sections.collect::<Vec<_>>().join("\n")
    }
}

fn section(section: &Section) -> String {
    let (mut out, indent) = match section.series {
        Some(_) => (text::wrap("", &text::shorten(&section.title, 60)), "  "),
        None => (String::new(), ""),
    };
    for part in &section.parts {
        out += &match part {
            Part::Alert(sentence) | Part::Headline(sentence) => text::hanging(sentence),
            Part::Finding(Finding { name, verdict, .. }) => {
                text::hanging(&format!("{name} {verdict}"))
            }
            Part::Paragraph(sentence) | Part::Remark(sentence) => text::wrap(indent, sentence),
            Part::Statements(statements) => {
                let line = |(label, fact): &text::Statement| {
                    text::wrap(&format!("{indent}{label:<10} "), fact)
                };
                statements.iter().map(line).collect()
            }
            Part::Table { title, table, remarks, .. } => {
                let gap = if out.is_empty() { "" } else { "\n" };
                let title = if title.is_empty() { String::new() } else { text::hanging(title) };
                let remarks =
                    String::from_iter(remarks.iter().map(|remark| text::wrap("  ", remark)));
                format!("{gap}{title}{}{remarks}", table.terminal())
            }
            Part::Figures(_) | Part::Drawing(_) => continue,
        };
    }
    out
}
