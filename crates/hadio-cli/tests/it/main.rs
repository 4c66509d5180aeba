//! The real binary, run in fresh directories.

mod compact;
mod corpus;
mod counting;
mod damage;
#[path = "../../../../tests/support/files.rs"]
mod files;
mod limits;
mod manual;
mod output;
mod public;
mod reading;
mod recognition;
mod run;
mod settings;
mod spark;
