//! One suite for every codec.
#![cfg(all(
    feature = "gzip",
    feature = "bzip2",
    feature = "snappy",
    feature = "lz4",
    feature = "lzo",
    feature = "zstd"
))]

mod corpus;
mod support;
