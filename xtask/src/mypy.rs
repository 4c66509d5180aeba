//! `cargo xtask mypy`: checks the Spark driver's types against PySpark's own.

use anyhow::{Result, ensure};
use pico_args::Arguments;
use toolbox::{project, python};
use xshell::cmd;

use crate::Task;

pub(crate) const TASK: Task =
    Task { name: "mypy", help: "\n    Checks the types in the Spark driver.", run };

fn run(args: Arguments) -> Result<()> {
    ensure!(args.finish().is_empty(), "mypy takes no arguments");
    python::with_package("pyspark")?;
    let (sh, python) = (project::shell()?, python::with_package("mypy")?);
    let (cache, driver) = (project::target("mypy"), "crates/hadio-cli/src/spark/driver.py");
    Ok(cmd!(sh, "{python} -m mypy --strict --cache-dir {cache} {driver}").run()?)
}
