//! `superlin fit` and `superlin law`, as a user runs them.

use std::{
    fs,
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

/// A directory whose `times.csv` follows Amdahl's law with a serial fraction of 0.05.
struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let rows = [1, 2, 4, 8, 16].map(|p| format!("{p},{}\n", 5.0 + 95.0 / f64::from(p)));
        fs::write(
            directory.path().join("times.csv"),
            format!("threads,seconds\n{}", rows.concat()),
        )
        .unwrap();
        Self(directory)
    }

    fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_superlin"));
        command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap()
    }

    fn text(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }
}

fn rounded(value: &Value) -> String {
    format!("{:.4}", value.as_f64().unwrap())
}

#[test]
fn fit_gives_the_law_the_forecast_and_the_cores() {
    let directory = TestDirectory::new();
    let fit = &directory.json("fit times.csv --predict 64 --min-efficiency 50%")["fits"][0];
    assert_eq!((&fit["series"], &fit["best"]), (&"times".into(), &"amdahl".into()));
    assert_eq!(rounded(&fit["models"]["amdahl"]["serial"]["estimate"]), "0.0500");
    assert_eq!(rounded(&fit["models"]["usl"]["sigma"]["estimate"]), "0.0500");
    assert_eq!(fit["forecasts"][0]["threads"].as_u64(), Some(64));
    assert_eq!(rounded(&fit["forecasts"][0]["speedup"]["estimate"]), "15.4217");
    assert_eq!(fit["decision"]["cores"], 21);
    assert!(!directory.0.path().join("results").exists());
}

#[test]
fn fit_prints_the_recommendation_first_and_never_overwrites() {
    let directory = TestDirectory::new();
    let text = directory.text("fit times.csv --deadline 10s --price 0.04 --predict 64 --out plots");
    assert!(text.lines().nth(1).unwrap().contains("Ask for 19 cores"), "{text}");
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    let plot = directory.0.path().join("plots/times_fit-speedup.svg");
    assert!(fs::read_to_string(&plot).unwrap().contains("extrapolated"));
    fs::write(&plot, "mine").unwrap();
    assert_eq!(directory.run("fit times.csv --out plots").status.code(), Some(2));
    assert_eq!(fs::read_to_string(&plot).unwrap(), "mine");
}

#[test]
fn fit_uses_the_core_counts_of_a_topology_file() {
    let directory = TestDirectory::new();
    let cores: String = (0..16).map(format_core_with_smt).collect();
    let sets =
        r#"cpuset="0xffffffff" complete_cpuset="0xffffffff" nodeset="0x1" complete_nodeset="0x1""#;
    let topology = format!(
        r#"<topology version="2.0"><object type="Machine" os_index="0" {sets}>
        <object type="NUMANode" os_index="0" {sets}/>{cores}</object></topology>"#
    );
    fs::write(directory.0.path().join("node.xml"), topology).unwrap();
    let fit = &directory.json("fit times.csv --predict 32 --topology node.xml")["fits"][0];
    assert_eq!(rounded(&fit["forecasts"][0]["seconds"]["estimate"]), "9.5673");
    assert_eq!(fit["note_codes"][0]["boundary"], "smt");
    assert!(fit["notes"][0].as_str().unwrap().contains("p above 16"));
}

/// An hwloc XML core with two hardware threads.
fn format_core_with_smt(core: u32) -> String {
    let format_object = |kind: &str, index: u32, mask: u32, children: String| {
        format!(
            r#"<object type="{kind}" os_index="{index}" cpuset="{mask:#x}" complete_cpuset="{mask:#x}"
            nodeset="0x1" complete_nodeset="0x1">{children}</object>"#
        )
    };
    let threads =
        [2 * core, 2 * core + 1].map(|id| format_object("PU", id, 1 << id, String::new()));
    format_object("Core", core, 3 << (2 * core), threads.concat())
}

#[test]
fn law_evaluates_and_plots() {
    let directory = TestDirectory::new();
    let values =
        &directory.json("law e-amdahl --parallel 0.9771,58.22% --threads 8x1,4x2")["values"];
    assert_eq!(rounded(&values[1]["speedup"]), "5.1003");
    let text = directory.text("law usl --sigma -0.02 --kappa 0.001 --threads 20 --out plots");
    assert!(text.contains("superlinear to"), "{text}");
    assert!(directory.0.path().join("plots/usl.png").exists());
}

#[test]
fn wrong_usage_is_one_line_that_names_the_option() {
    let directory = TestDirectory::new();
    for (arguments, named) in [
        ("fit times.csv --min-efficiency 70", "--min-efficiency"),
        ("fit times.csv --predict 0", "--predict"),
        ("fit times.csv --series other", "choose from times"),
        ("law amdahl --serial 5", "--serial"),
        ("law amdahl", "--serial"),
        ("law usl --sigma -0.1 --threads 64", "--sigma"),
    ] {
        let output = directory.run(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), message.lines().count()), (Some(2), 1), "{message}");
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn a_plot_says_what_it_shows() {
    for (table, expected) in [
        ("ranks,threads,t\n2,1,50\n1,2,56\n4,1,26\n2,2,29\n8,1,14\n4,2,15", "2 threads per rank"),
        ("load,t\n0.5,20\n1.5,7\n2.5,5\n3.5,4", "\nload\n"),
        ("p,t\n1,8\n2,5", "too little data"),
        ("p,t\n1,8\n2,2\n3,9\n4,1\n5,7\n6,2\n7,9\n8,1", "No law fits"),
    ] {
        let directory = TestDirectory::new();
        fs::write(directory.0.path().join("times.csv"), table).unwrap();
        directory.text("fit times.csv --out plots");
        let plot =
            fs::read_to_string(directory.0.path().join("plots/times_fit-speedup.svg")).unwrap();
        assert!(plot.contains(expected), "{expected}");
    }
}

#[test]
fn fit_intervals_and_labels_match_report() {
    let directory = TestDirectory::new();
    let table = "p,t\n1,9.8\n1,10.3\n1,10\n2,4.1\n2,4.2\n2,4\n4,2.9\n4,3.1\n4,2.8\n";
    fs::write(directory.0.path().join("times.csv"), table).unwrap();
    let kernels = concat!(env!("CARGO_MANIFEST_DIR"), "/../../results/reference/amd-epyc-zen5-kvm");
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1/program");
    // `report` writes into the run's directory, so it gets copies.
    for (name, run, blocks) in
        [("kernels", kernels, "blocks.jsonl.gz"), ("program", program, "blocks.jsonl")]
    {
        let copy = directory.0.path().join(name);
        fs::create_dir(&copy).unwrap();
        for file in ["run.json", blocks] {
            fs::copy(format!("{run}/{file}"), copy.join(file)).unwrap();
        }
    }
    for run in ["kernels", "program", "times.csv"] {
        let fits = directory.json(&format!("fit {run}"));
        let report = directory.json(&format!("report {run}"));
        let cells = report["cells"].as_array().unwrap();
        assert!(cells.iter().any(|cell| cell["speedup"]["low"].is_number()), "{run}");
        for cell in cells {
            let is_same_curve = |fit: &&Value| {
                fit["series"] == cell["series"]
                    && fit["size"] == cell["size"]
                    && (fit["layout"] == cell["layout"] || cell["processors"] == 1.0)
            };
            let points =
                &fits["fits"].as_array().unwrap().iter().find(is_same_curve).unwrap()["points"];
            let is_cell = |point: &&Value| point["threads"].as_f64() == cell["processors"].as_f64();
            let point = points.as_array().unwrap().iter().find(is_cell).unwrap();
            for key in ["speedup", "efficiency", "label"] {
                assert_eq!(point[key], cell[key], "{run}");
            }
            assert_eq!(point["seconds"]["estimate"], cell["seconds"], "{run}");
        }
    }
}

#[test]
fn json_has_a_code_beside_each_sentence() {
    let fit = &TestDirectory::new().json("fit times.csv")["fits"][0];
    assert_eq!(
        (&fit["baseline"], &fit["baseline_code"]["code"]),
        (&"p = 1".into(), &"fewest".into())
    );
    assert!(fit["decision"]["rule"].as_str().unwrap().contains("70%"));
    assert_eq!(fit["decision"]["rule_code"], "fastest");
    let step = &fit["models"]["cache-step"];
    assert!(step["notes"][0].as_str().unwrap().contains("no gain"));
    assert_eq!(step["note_codes"][0]["code"], "no-gain");
}
