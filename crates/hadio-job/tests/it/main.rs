//! Jobs, from input files to committed output.

#[path = "../../../../tests/support/files.rs"]
mod files;
