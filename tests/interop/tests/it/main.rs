//! hadio against real Hadoop and other programs.
//!
//! Each module but `support` and `remote` is a suite of `cargo xtask interop`. Its tests are
//! ignored, so that `cargo test` needs only Rust.

mod codecs;
mod duckdb;
mod hdfs;
mod job;
mod remote;
mod s3;
mod sequence_files;
mod support;
