//! Query engines from PyPI, in one virtual environment.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use xshell::cmd;

use crate::project;

/// The environment's `python`, once `package` is there at its version in `requirements.txt`.
pub fn with_package(package: &str) -> Result<PathBuf> {
    let pins = project::root().join("tests/python/requirements.txt");
    let text = fs::read_to_string(&pins)?;
    let pin = (text.lines().find(|line| line.split("==").next() == Some(package)))
        .with_context(|| format!("{} has no version for {package}", pins.display()))?;

    let sh = project::shell()?;
    let (venv, _lock) = project::lock_tool("venv")?;
    let (python, installed) = (venv.join("bin/python"), venv.join(format!("{pin}.installed")));
    if !venv.join("bin/pip").exists() {
        project::require("python3", "python3-venv")?;
        cmd!(sh, "python3 -m venv {venv}").run()?;
    }
    if !installed.exists() {
        cmd!(sh, "{python} -m pip install -q --disable-pip-version-check -c {pins} {pin}").run()?;
        fs::write(installed, "")?;
    }
    Ok(python)
}

/// The command that starts `tests/python/PACKAGE_engine.py` as a [`Server`](crate::Server).
pub fn engine(package: &str) -> Result<Command> {
    let mut command = Command::new(with_package(package)?);
    command.arg(project::root().join(format!("tests/python/{package}_engine.py")));
    Ok(command)
}
