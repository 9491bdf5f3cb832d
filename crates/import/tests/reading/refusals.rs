//! Files that cannot be read, and the limits.

use superlin_import::{Limit, read};

use super::*;

#[test]
fn a_refusal_names_its_cause() {
    assert_refuses("", "", &["no timings"]);
    assert_refuses("threads,time\n", "", &["no timings"]);
    assert_refuses("p,t\n4,8\n4,9", "", &["two processor counts"]);
    assert_refuses("p,t\n1,nan\n2,-1", "", &["line 2 (`nan`)"]);
    assert_refuses("Efficiency\nsize,1,2\n100,1.0,0.7", "", &["`Efficiency`", "not times"]);
    assert_refuses("p,t\n1,8ms\n2,4", "", &["line 3", "--time-unit"]);
    assert_refuses("p,t\n1,8\n2,4", "--time-column wall", &["`wall`", "`p`, `t`"]);
    assert_refuses("p,t\n1,8\n2,4", "--baseline 9s", &["--time-unit"]);
    assert_refuses("name,p,t\na,1,8\na,2,4\n\"a,4,2\na,8,1\n", "", &["line 4", "quote"]);
    assert_refuses("{\"results\": [\n{\"command\": \"a\",", "", &["line", "export the file again"]);
    assert_refuses("[{\"p\": 1}]", "", &["as CSV"]);
    let latin = parse("a", b"p,t\n1,8 \xb5s\n", &Options::default());
    assert!(matches!(latin, Err(ImportError::NotText { line: 2 })));
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(Limit::Bytes.max() as u64 + 1).unwrap();
    let error = read(&[file.path().to_owned()], &Options::default()).unwrap_err();
    assert!(matches!(error.error, ImportError::TooLarge(Limit::Bytes)));
    assert!(error.to_string().starts_with(file.path().to_str().unwrap()));
}

#[test]
fn too_many_series_or_columns_are_refused() {
    let rows: String = (0..=Limit::Series.max()).map(|name| format!("s{name},1,8\n")).collect();
    assert_refuses(&format!("name,p,t\n{rows}"), "", &["10000 series"]);
    assert_refuses(&"1,".repeat(2000), "", &["1000 columns"]);
}

#[test]
fn a_name_cannot_steer_a_terminal() {
    assert_reads("name,p,t\na\x1b]0;x\x07b,1,8\na\x1b]0;x\x07b,2,4", "", "a ]0;x b: 1=8 2=4");
}
