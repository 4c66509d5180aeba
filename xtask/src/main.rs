//! Project chores. `cargo xtask` lists them.

mod bench;
mod data;
mod demo;
mod dist;
mod fuzz;
mod interop;
mod mypy;

mod ruff;

use std::process::ExitCode;

use anyhow::{Result, bail};
use pico_args::Arguments;

/// One subcommand.
struct Task {
    name: &'static str,
    /// What follows the name, then what it does and its options.
    help: &'static str,
    run: fn(Arguments) -> Result<()>,
}

const TASKS: &[Task] = &[
    demo::TASK,
    interop::TASK,
    fuzz::TASK,
    bench::TASK,
    data::TASK,
    dist::TASK,
    ruff::TASK,
    mypy::TASK,
];

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<()> {
    let mut args = Arguments::from_env();
    let name = args.subcommand()?;
    let chosen = choose("task", TASKS, |task| task.name, name.as_slice())?;
    if name.is_some() && !args.contains(["-h", "--help"]) {
        return (chosen[0].run)(args);
    }
    for task in chosen {
        println!("cargo xtask {} {}\n", task.name, task.help);
    }
    Ok(())
}

/// The arguments that are left once the options have been taken.
fn names(args: Arguments) -> Result<Vec<String>> {
    let names: Vec<String> = args.finish().iter().map(|arg| arg.display().to_string()).collect();
    match names.iter().find(|name| name.starts_with('-')) {
        Some(option) => bail!("unknown option {option}; try --help"),
        None => Ok(names),
    }
}

/// The items with the wanted names, or all if none is named. `a*` is every name starting with `a`.
fn choose<'a, T>(
    kind: &str,
    items: &'a [T],
    name: impl Fn(&T) -> &str,
    wanted: &[String],
) -> Result<Vec<&'a T>> {
    let matches = |item: &T, pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => name(item).starts_with(prefix),
        None => name(item) == pattern,
    };
    if let Some(unknown) = wanted.iter().find(|it| !items.iter().any(|item| matches(item, it))) {
        let known: Vec<&str> = items.iter().map(&name).collect();
        bail!("no {kind} is named {unknown}; there are: {}", known.join(", "));
    }
    let is_wanted = |item: &&T| wanted.is_empty() || wanted.iter().any(|it| matches(item, it));
    Ok(items.iter().filter(is_wanted).collect())
}
