//! A first look at hadio: a small week of logs, planned and counted.

use anyhow::{Result, ensure};
use pico_args::Arguments;
use sample_logs::{Format, logs};
use toolbox::project;
use xshell::cmd;

use crate::{Task, data};

pub(crate) const TASK: Task = Task {
    name: "demo",
    help: "\n    Makes a small week of logs, then prints and runs the commands that plan and count it.",
    run,
};

/// What each step shows, its subcommand, and the flags that follow the path.
const STEPS: &[(&str, &str, &[&str])] = &[
    ("Many small files become a few even tasks:", "plan", &[]),
    (
        "The ten buttons that were clicked most:",
        "count",
        &["--where", "8=action=click", "--by", "9", "--top", "10"],
    ),
    ("Records by host:", "count", &["--by", "@dir"]),
];

fn run(args: Arguments) -> Result<()> {
    ensure!(args.finish().is_empty(), "demo takes no arguments");
    let hadio = project::debug_hadio()?;
    let dir = project::target("demo");
    let week = logs(3, 7 * 24, 200);
    project::empty_dir(&dir)?;
    data::write_gzip_files(&dir, &week, Format::Tsv)?;

    let sh = project::shell()?;
    let [hadio, dir] =
        [&hadio, &dir].map(|path| path.strip_prefix(project::root()).unwrap_or(path));
    println!("\nThree web servers rolled a log every hour for a week:");
    println!("{} .gz files in {}", week.len(), dir.display());
    for &(caption, subcommand, flags) in STEPS {
        let command = cmd!(sh, "{hadio} {subcommand} {dir} {flags...}").quiet();
        println!("\n{caption}\n$ {command}");
        command.run()?;
    }
    Ok(())
}
