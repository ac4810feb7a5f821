use std::io;
use std::path::PathBuf;

use crate::{SourceFile, Span};

/// Why an input gave no text.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("no such file or directory")]
    Missing,
    #[error("it is empty")]
    Empty,
    #[error("it is a binary file, or UTF-16 with no byte-order mark")]
    Binary,
    #[error("it is {0}; unpack it first")]
    Packed(&'static str),
    #[error("it is a binary journal; pipe it through `journalctl --file`")]
    Journal,
    #[error("it is encrypted with git-crypt; run `git-crypt unlock` first")]
    Encrypted,
    #[error("it is larger than the limit of {} MiB", crate::MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("{0}")]
    Io(io::Error),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Io(error),
        }
    }
}

/// An input that a command did not use, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unread {
    pub path: PathBuf,
    pub reason: String,
}

impl Unread {
    pub fn new(path: impl Into<PathBuf>, reason: impl ToString) -> Self {
        Self { path: path.into(), reason: reason.to_string() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    /// Whether the text may be valid, but exceeds one of poolkeeper's limits.
    pub is_limit: bool,
}

impl SyntaxError {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        SyntaxError { span, message: message.into(), is_limit: false }
    }

    pub fn limit(span: Span, message: impl Into<String>) -> Self {
        SyntaxError { is_limit: true, ..SyntaxError::new(span, message) }
    }

    /// A message that says why a file of YAML or JSON was not read.
    pub fn describe(&self, file: &SourceFile) -> String {
        let line = file.position(self.span.start).line;
        let verdict = if self.is_limit {
            "exceeds one of poolkeeper's limits"
        } else {
            "is not valid YAML or JSON"
        };
        format!("line {line} {verdict}: {self}")
    }
}
