//! The smallest workbooks that hold a table.

use std::io::{Cursor, Write};

use superlin_import::Limit;

use super::*;

fn read_archive(files: &[(&str, &str)]) -> Result<Run, ImportError> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    parse("book", &archive.finish().unwrap().into_inner(), &Options::default())
}

fn read_xlsx(rows: &str) -> Result<Run, ImportError> {
    let link = |target, kind| {
        format!(
            r#"<Relationships><Relationship Id="a" Target="{target}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"/></Relationships>"#
        )
    };
    read_archive(&[
        ("_rels/.rels", &link("xl/workbook.xml", "officeDocument")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="A" r:id="a"/></sheets></workbook>"#),
        ("xl/_rels/workbook.xml.rels", &link("worksheets/a.xml", "worksheet")),
        ("xl/worksheets/a.xml", &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ])
}

fn read_ods(rows: &str) -> Result<Run, ImportError> {
    let content = format!(
        r#"<office:document-content><table:table table:name="A">{rows}</table:table></office:document-content>"#
    );
    read_archive(&[
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>"),
        ("content.xml", &content),
    ])
}

#[test]
fn an_excel_sheet_is_read_as_its_csv_would_be() {
    let text = |cell, text| format!(r#"<c r="{cell}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let row = |row, p, t| {
        format!(r#"<row r="{row}"><c r="B{row}"><v>{p}</v></c><c r="C{row}"><v>{t}</v></c></row>"#)
    };
    let header = text("B2", "Threads") + &text("C2", "Time, ms");
    let run =
        read_xlsx(&format!(r#"<row r="2">{header}</row>{}{}"#, row(3, 1, 8.125), row(4, 2, 4.5)));
    assert_eq!(format_cells(&run.unwrap()), "book: 1=0.008125 2=0.0045");
}

#[test]
fn small_workbook_with_a_huge_extent_is_refused_before_expansion() {
    let distant = r#"<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="CQ1048576"><v>1</v></c></row>"#;
    assert!(matches!(read_xlsx(distant), Err(ImportError::TooLarge(Limit::Cells))));
    let repeated = r#"<table:table-row table:number-rows-repeated="1048570"><table:table-cell
        table:number-columns-repeated="90" office:value-type="float" office:value="1"/></table:table-row>"#;
    // After expansion, the limit that is exceeded would be that of the cells.
    assert!(matches!(read_ods(repeated), Err(ImportError::TooLarge(Limit::Bytes))));
}

#[test]
fn an_open_document_sheet_may_hold_durations() {
    let cell = |kind, key, value| {
        format!(
            r#"<table:table-cell office:value-type="{kind}" office:{key}="{value}"></table:table-cell>"#
        )
    };
    let row = |cells: [String; 2]| format!("<table:table-row>{}</table:table-row>", cells.concat());
    let run = |p, time| row([cell("float", "value", p), cell("time", "time-value", time)]);
    let header = row(["nodes", "elapsed"].map(|name| cell("string", "string-value", name)));
    let rows = header + &run("1", "PT00H02M00S") + &run("2", "PT00H01M05S");
    // LibreOffice pads a formatted sheet with empty cells up to its last row.
    let padding = r#"<table:table-row table:number-rows-repeated="1048570"><table:table-cell table:number-columns-repeated="1024"/></table:table-row>"#;
    let run = read_ods(&(rows + padding));
    assert_eq!(format_cells(&run.unwrap()), "book: 1=120 2=65");
    assert!(read_archive(&[("a.txt", "")]).unwrap_err().to_string().contains("no workbook"));
}
