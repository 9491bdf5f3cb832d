use std::{fs, io::Write};

use superlin_record::*;

fn run() -> Run {
    let plan = Plan {
        series: vec![Series::named("a")],
        teams: vec![Team::of_threads(2)],
        ..Plan::default()
    };
    let block =
        |seconds| Block { samples: vec![Sample::single(Side::Team, seconds)], ..Block::default() };
    Run { header: Header::new(plan), blocks: vec![block(0.1 + 0.2), block(1.0 / 3.0)] }
}

#[test]
fn a_saved_run_reads_back_to_the_bit() {
    let folder = tempfile::tempdir().unwrap();
    run().save(folder.path()).unwrap();
    assert_eq!(Run::open(folder.path()).unwrap(), run());
}

#[test]
fn a_log_cut_at_any_byte_keeps_its_whole_blocks_and_resumes() {
    let folder = tempfile::tempdir().unwrap();
    run().save(folder.path()).unwrap();
    let path = folder.path().join(BLOCKS_FILE);
    let log = fs::read(&path).unwrap();
    let ends: Vec<usize> = (0..log.len()).filter(|&at| log[at] == b'\n').collect();
    for cut in 0..=log.len() {
        fs::write(&path, &log[..cut]).unwrap();
        let whole = ends.iter().filter(|&&end| end <= cut).count();
        let (mut writer, kept) = RunWriter::resume(folder.path()).unwrap();
        assert_eq!(kept.blocks, run().blocks[..whole]);
        writer.append(&run().blocks[0]).unwrap();
        assert_eq!(Run::open(folder.path()).unwrap().blocks.len(), whole + 1);
    }
}

#[test]
fn nothing_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("report.json"), "mine").unwrap();
    assert!(matches!(run().save(folder.path()), Err(OutputError::NotEmpty(_))));
    let inner = folder.path().join("run");
    let _writer = RunWriter::create(&OutputDirectory::New(inner.clone()), &run().header).unwrap();
    assert!(matches!(run().save(&inner), Err(OutputError::HoldsRun(_))));
    assert!(matches!(RunWriter::resume(&inner), Err(FolderError::InUse(_))));
}

#[test]
fn damage_and_newer_formats_are_named() {
    let folder = tempfile::tempdir().unwrap();
    run().save(folder.path()).unwrap();
    fs::write(folder.path().join(BLOCKS_FILE), "\n{\"cell\":{\"series\":7,\"team\":0}}\n").unwrap();
    assert!(matches!(Run::open(folder.path()), Err(FolderError::Damaged { line: 2, .. })));
    // Other line ends must not pass for one cut line, which resuming would drop.
    fs::write(folder.path().join(BLOCKS_FILE), "{}\r{}\r").unwrap();
    assert!(matches!(Run::open(folder.path()), Err(FolderError::Damaged { line: 1, .. })));
    fs::write(folder.path().join(HEADER_FILE), "{\"format_version\": 99}").unwrap();
    assert!(matches!(Run::open(folder.path()), Err(FolderError::TooNew { version: 99, .. })));
}

#[test]
fn a_plan_that_no_command_line_can_ask_for_is_refused() {
    let changes: [fn(&mut Plan); 4] = [
        |plan| plan.teams[0].threads = 0,
        |plan| plan.tolerance = -0.05,
        |plan| plan.precision = 0.0,
        |plan| plan.shard = Some(Shard { index: 1, count: 0 }),
    ];
    for change in changes {
        let (folder, mut run) = (tempfile::tempdir().unwrap(), run());
        change(&mut run.header.plan);
        run.save(folder.path()).unwrap();
        assert!(matches!(Run::open(folder.path()), Err(FolderError::Impossible { .. })));
    }
}

#[test]
fn a_small_packed_log_cannot_fill_the_memory() {
    let open = |line_end: &[u8]| {
        let folder = tempfile::tempdir().unwrap();
        run().save(folder.path()).unwrap();
        fs::remove_file(folder.path().join(BLOCKS_FILE)).unwrap();
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        packer.write_all(&[&vec![b' '; 1 << 20], line_end].concat()).unwrap();
        let packed = packer.finish().unwrap().repeat(100);
        fs::write(folder.path().join("blocks.jsonl.gz"), packed).unwrap();
        Run::open(folder.path())
    };
    assert!(matches!(open(b""), Err(FolderError::Damaged { line: 1, .. })));
    assert!(matches!(open(b"\n"), Err(FolderError::Overpacked(_))));
}
