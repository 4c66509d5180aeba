use std::io;

use crate::Origin;

/// A setting that can't be loaded or used. No variant holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value that its key doesn't accept.
    #[error("{origin}: {key} is {value:?}, but must be {accepted}")]
    Invalid {
        /// Where it was set.
        origin: Origin,
        /// The name it was set under.
        key: String,
        /// The value, or a placeholder for a secret.
        value: String,
        /// What the key accepts.
        accepted: String,
    },
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(io::ErrorKind::InvalidInput, error)
    }
}
