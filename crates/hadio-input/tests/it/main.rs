//! Reading files through the library.

#[path = "../../../../tests/support/files.rs"]
mod files;
