use std::{
    collections::BTreeSet,
    fs,
    os::unix::fs::{MetadataExt, symlink},
    path::{Path, PathBuf},
    sync::Barrier,
};

use superlin_record::*;

const WRITER_COUNT: usize = 8;

fn create_files(content: &str) -> [OutputFile; 3] {
    ["first", "plots/second", "third"].map(|path| OutputFile::new(path, content))
}

fn read_contents(directory: &Path) -> [String; 3] {
    create_files("").map(|file| fs::read_to_string(directory.join(file.path)).unwrap())
}

/// Each writer's files hold its index.
fn write_concurrently(destination: &OutputDirectory) -> Vec<Result<PathBuf, OutputError>> {
    let barrier = &Barrier::new(WRITER_COUNT);
    std::thread::scope(|scope| {
        let writers = Vec::from_iter((0..WRITER_COUNT).map(|index| {
            scope.spawn(move || {
                barrier.wait();
                destination.write_files(&create_files(&index.to_string()))
            })
        }));
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    })
}

#[test]
fn concurrent_writers_get_distinct_numbered_directories() {
    let root = tempfile::tempdir().unwrap();
    let outcomes = write_concurrently(&OutputDirectory::Numbered(root.path().join("results/x")));
    let paths = Vec::from_iter(outcomes.into_iter().map(Result::unwrap));
    for (index, path) in paths.iter().enumerate() {
        assert_eq!(read_contents(path), [(); 3].map(|()| index.to_string()));
    }
    assert_eq!(BTreeSet::from_iter(paths).len(), WRITER_COUNT);
}

#[test]
fn exactly_one_concurrent_writer_gets_a_new_or_empty_directory() {
    for name in ["new", ""] {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(name);
        let outcomes = write_concurrently(&OutputDirectory::New(path.clone()));
        let refused = outcomes.iter().filter(|o| matches!(o, Err(OutputError::NotEmpty(_))));
        assert_eq!(refused.count(), WRITER_COUNT - 1, "{outcomes:?}");
        let winner_index = outcomes.iter().position(Result::is_ok).unwrap();
        assert_eq!(read_contents(&path), [(); 3].map(|()| winner_index.to_string()));
        assert_eq!(fs::read_dir(&path).unwrap().count(), 3);
    }
}

#[test]
fn empty_directory_is_kept_and_a_killed_writer_does_not_block_it() {
    let root = tempfile::tempdir().unwrap();
    let inode = root.path().metadata().unwrap().ino();
    fs::create_dir(root.path().join(".superlin-staging-abc123")).unwrap();
    OutputDirectory::New(root.path().into()).write_files(&create_files("new")).unwrap();
    assert_eq!(root.path().metadata().unwrap().ino(), inode);
}

#[test]
fn new_directory_may_be_spelled_in_any_way() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("target")).unwrap();
    symlink("target", root.path().join("link")).unwrap();
    for name in ["slash/", "dot/.", "dot/../sibling", "two words/nested", "link"] {
        let path = root.path().join(name);
        OutputDirectory::New(path.clone()).write_files(&create_files(name)).unwrap();
        assert_eq!(read_contents(&path), [name; 3]);
    }
    assert!(root.path().join("link").is_symlink());
}

#[test]
fn refused_replacement_changes_no_file() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("first"), "old").unwrap();
    fs::create_dir(root.path().join("third")).unwrap();
    let outcome = OutputDirectory::Existing(root.path().into()).write_files(&create_files("new"));
    assert!(matches!(outcome, Err(OutputError::WrongFileType(_))));
    assert_eq!(fs::read_to_string(root.path().join("first")).unwrap(), "old");
}

#[test]
fn resuming_never_writes_through_a_symbolic_link() {
    let root = tempfile::tempdir().unwrap();
    let run = Run { header: Header::new(Plan::default()), blocks: Vec::new() };
    let directory = root.path().join("run");
    run.save(&directory).unwrap();
    // With no line end it reads as a truncated block, which resuming would delete.
    fs::write(root.path().join("mine"), "mine").unwrap();
    fs::remove_file(directory.join(BLOCKS_FILE)).unwrap();
    symlink("../mine", directory.join(BLOCKS_FILE)).unwrap();
    assert!(matches!(RunWriter::resume(&directory), Err(FolderError::SymbolicLink(_))));
    assert_eq!(fs::read_to_string(root.path().join("mine")).unwrap(), "mine");
}
