//! One module for each subcommand: its flags, its library call and its printing.

mod cat;
mod check;
mod codecs;
mod compact;
mod conf;
mod count;
mod generate;
mod plan;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

pub(crate) use self::count::Grouping;

/// Count, read, check and compact Hadoop's compressed files, without a JVM.
#[derive(Debug, Parser)]
#[command(
    name = "hadio",
    version,
    max_term_width = 110,
    after_help = "Each command's --help has examples."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Count(count::Flags),
    Cat(cat::Flags),
    Plan(plan::Flags),
    Check(check::Flags),
    Compact(compact::Flags),
    Conf(conf::Flags),
    Codecs(codecs::Flags),
    Generate(generate::Flags),
    Task(crate::spark::task::Flags),
}

impl Cli {
    pub(crate) fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Count(flags) => flags.run()?,
            Command::Cat(flags) => flags.run()?,
            Command::Plan(flags) => flags.run()?,
            Command::Check(flags) => return flags.run(),
            Command::Compact(flags) => return flags.run(),
            Command::Conf(flags) => flags.run()?,
            Command::Codecs(flags) => flags.run()?,
            Command::Generate(flags) => flags.run()?,
            Command::Task(flags) => flags.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
