use std::fs;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Cli;

/// Write man pages and shell completions
#[derive(Debug, Args)]
pub(crate) struct Flags {
    /// Where to make the folders man and completions
    dir: PathBuf,
}

impl Flags {
    pub(crate) fn run(self) -> Result<()> {
        let write = || {
            let [man, completions] = ["man", "completions"].map(|name| self.dir.join(name));
            [&man, &completions].into_iter().try_for_each(fs::create_dir_all)?;
            clap_mangen::generate_to(Cli::command(), &man)?;
            [Shell::Bash, Shell::Zsh, Shell::Fish].into_iter().try_for_each(|shell| {
                clap_complete::generate_to(shell, &mut Cli::command(), "hadio", &completions)
                    .map(drop)
            })
        };
        write().map_err(|error| anyhow!("{}: {error}", self.dir.display()))
    }
}
