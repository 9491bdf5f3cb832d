#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Machine(#[from] machine::Error),
    #[error(transparent)]
    RunDirectory(#[from] record::FolderError),
    #[error("a worker thread panicked: {0}")]
    Panic(String),
    #[error("{series} gave a wrong answer at size {size} on {threads} threads: {cause}")]
    WrongAnswer { series: String, size: usize, threads: usize, cause: String },
    /// This cell gives no timing. The sweep records the reason and continues with the other cells.
    #[error("{0}")]
    CellFailed(String),
    /// The user asked to stop. The current block is dropped, and the sweep returns normally.
    #[error("interrupted")]
    Interrupted,
}
