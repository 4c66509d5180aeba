//! `cargo xtask ruff`: lints the Python files with a pinned ruff.

use anyhow::{Result, ensure};
use pico_args::Arguments;
use toolbox::{project, python};
use xshell::cmd;

use crate::Task;

pub(crate) const TASK: Task =
    Task { name: "ruff", help: "\n    Lints the Python files and checks their formatting.", run };

fn run(args: Arguments) -> Result<()> {
    ensure!(args.finish().is_empty(), "ruff takes no arguments");
    let (sh, python) = (project::shell()?, python::with_package("ruff")?);
    cmd!(sh, "{python} -m ruff check --config .ci/ruff.toml").run()?;
    Ok(cmd!(sh, "{python} -m ruff format --check --config .ci/ruff.toml").run()?)
}
