//! hadio against real Hadoop and other programs.
//!
//! Each module but `support` is a suite of `cargo xtask interop`. Its tests are ignored, so that
//! `cargo test` needs only Rust.

mod codecs;
mod duckdb;
mod job;
mod sequence_files;
mod support;
