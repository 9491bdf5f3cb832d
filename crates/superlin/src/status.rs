//! How a command ends.

use record::{FolderError, OutputError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    Failed = 1,
    WrongUsage = 2,
    /// Also a gate that can neither show a regression nor rule one out.
    TooDisturbed = 3,
    Regressed = 4,
}

/// An error that calls for a status other than [`Status::Failed`].
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct Refusal(pub Status, pub String);

/// The options ask for something that cannot be done.
pub fn wrong_usage(message: impl std::fmt::Display) -> anyhow::Error {
    Refusal(Status::WrongUsage, message.to_string()).into()
}

impl Status {
    pub fn of(error: &anyhow::Error) -> Self {
        if let Some(Refusal(status, _)) = error.downcast_ref() {
            return *status;
        }
        let output_error = match error.downcast_ref() {
            Some(FolderError::Output(output_error)) => Some(output_error),
            _ => error.downcast_ref(),
        };
        match (output_error, error.downcast_ref()) {
            (Some(OutputError::Io { .. }), _) => Self::Failed,
            (Some(_), _)
            | (
                _,
                Some(machine::Error::LayoutTooSmall { .. } | machine::Error::TooFewCpus { .. }),
            ) => Self::WrongUsage,
            _ => Self::Failed,
        }
    }
}
