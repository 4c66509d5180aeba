//! The `hadio` command: flags in, library calls, printing out.
//!
//! ```sh
//! hadio count logs/ --where 8=action=click --by 9 --top 10
//! ```

mod commands;
mod failure;
mod flags;
mod progress;
mod spark;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    commands::Cli::parse().run().unwrap_or_else(|error| failure::report(&error))
}
