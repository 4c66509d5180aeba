//! The real binary, run in fresh directories.

#[path = "../../../../tests/support/files.rs"]
mod files;
mod run;
