//! What every command that writes a directory guarantees, under concurrency and resource limits.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, symlink},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use record::Run;
use tempfile::TempDir;

use crate::{
    commands::{folder, output},
    node::{header, sweep},
};

const SUPERLIN: &str = env!("CARGO_BIN_EXE_superlin");
const WRITING_COMMANDS: [&str; 6] = [
    "report times.csv",
    "report a",
    "fit times.csv",
    "law amdahl --serial 5%",
    "compare a b",
    "merge one two",
];
const NOBODY: u32 = 65534;

fn simulate_run(shard_index: Option<u32>) -> Run {
    let mut header = header(&[48, 68]);
    header.plan.series.truncate(1);
    header.plan.shard = shard_index.map(|index| record::Shard { index, count: 2 });
    sweep(header, 1)
}

fn create_inputs() -> TempDir {
    let runs = [("a", None), ("b", None), ("one", Some(1)), ("two", Some(2))];
    let directory = folder(runs.map(|(name, shard_index)| (name, simulate_run(shard_index))));
    fs::write(directory.path().join("times.csv"), "threads,seconds\n1,8\n2,4.2\n4,2.3\n8,1.4\n")
        .unwrap();
    directory
}

/// Every entry below `directory`, with the content of each file.
fn read_tree(directory: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut tree = BTreeMap::new();
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            tree.extend(read_tree(&path));
        }
        tree.insert(path.clone(), fs::read(&path).ok());
    }
    tree
}

#[track_caller]
fn assert_status(result: &Output, expected_status: i32, expected_message: &str) {
    let stderr = String::from_utf8_lossy(&result.stderr);
    assert_eq!(result.status.code(), Some(expected_status), "{stderr}");
    assert!(stderr.contains(expected_message), "{stderr}");
}

/// A limit of 512 bytes for each file stands in for a full disk.
fn run_with_full_disk(directory: &TempDir, arguments: &str) -> Output {
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {arguments}");
    Command::new("sh").args(["-c", &script, SUPERLIN]).current_dir(directory).output().unwrap()
}

#[test]
fn concurrent_reports_get_a_directory_each() {
    let directory = create_inputs();
    let mut command = Command::new(SUPERLIN);
    command.args(["report", "times.csv"]).current_dir(&directory).stdout(Stdio::null());
    for mut child in [(); 4].map(|()| command.spawn().unwrap()) {
        assert!(child.wait().unwrap().success());
    }
    let results = fs::read_dir(directory.path().join("results")).unwrap();
    let has_page = results.map(|entry| entry.unwrap().path().join("report.html").exists());
    assert_eq!(Vec::from_iter(has_page), [true; 4]);
}

#[test]
fn failed_write_leaves_nothing_behind() {
    let directory = create_inputs();
    fs::create_dir(directory.path().join("empty")).unwrap();
    assert_status(&output(&directory, "report b"), 0, "Wrote");
    let tree_before = read_tree(directory.path());
    let measuring_commands = ["sweep matvec --sizes 96 --threads 2", "run --threads 2 -- true"];
    for command in WRITING_COMMANDS.into_iter().chain(measuring_commands) {
        for out in ["new/nested", "empty"] {
            let (options, program) =
                command.split_at(command.find(" -- ").unwrap_or(command.len()));
            let result = run_with_full_disk(&directory, &format!("{options} --out {out}{program}"));
            assert_status(&result, 1, &format!("cannot write to {out}: File too large"));
        }
    }
    assert_status(&run_with_full_disk(&directory, "report b --tolerance 20%"), 1, "cannot write");
    assert!(read_tree(directory.path()) == tree_before);
}

#[test]
fn parent_of_a_missing_directory_is_refused() {
    let directory = create_inputs();
    fs::create_dir(directory.path().join("mine")).unwrap();
    fs::write(directory.path().join("mine/cells.csv"), "mine").unwrap();
    let tree_before = read_tree(directory.path());
    for command in WRITING_COMMANDS {
        let result = output(&directory, &format!("{command} --out missing/../mine"));
        assert_status(&result, 2, "`..` after a directory that does not exist");
    }
    assert!(read_tree(directory.path()) == tree_before);
}

#[test]
fn report_replaces_symbolic_links_and_leaves_their_targets() {
    let directory = create_inputs();
    let root = directory.path();
    assert_status(&output(&directory, "report b"), 0, "Wrote");
    // It has superlin's signature, and the name of a plot that the report of `a` lacks.
    fs::copy(root.join("b/plots/matvec_speedup-size.svg"), root.join("b/plots/matvec_layouts.svg"))
        .unwrap();
    fs::write(root.join("b/mine"), "mine").unwrap();
    symlink("../b/mine", root.join("a/cells.csv")).unwrap();
    symlink("../b/absent", root.join("a/report.html")).unwrap();
    symlink("../b/plots", root.join("a/plots")).unwrap();
    let tree_before = read_tree(&root.join("b"));
    assert_status(&output(&directory, "report a --tolerance 20%"), 0, "Wrote");
    assert!(read_tree(&root.join("b")) == tree_before);
    for name in ["cells.csv", "report.html", "plots"] {
        assert!(!root.join("a").join(name).symlink_metadata().unwrap().is_symlink(), "{name}");
    }
}

#[test]
fn thread_limit_causes_no_panic() {
    let directory = create_inputs();
    let is_root = directory.path().metadata().unwrap().uid() == 0;
    fs::set_permissions(&directory, fs::Permissions::from_mode(0o777)).unwrap();
    // Root ignores the limit. Another user may have no access to the build directory, but can
    // execute the inherited descriptor.
    for (index, command) in WRITING_COMMANDS.into_iter().enumerate() {
        let script = format!("ulimit -u 1; exec /proc/self/fd/0 {command} --out out-{index}");
        let mut shell = Command::new("bash");
        shell.args(["-c", &script]).current_dir(&directory);
        shell.stdin(fs::File::open(SUPERLIN).unwrap());
        if is_root {
            shell.uid(NOBODY).gid(NOBODY);
        }
        assert_status(&shell.output().unwrap(), 0, "Wrote");
    }
}
