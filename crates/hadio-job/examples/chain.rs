//! Finds how many users clicked once, twice and so on, by two jobs: `chain LOGS... OUTPUT`.

use std::error::Error;
use std::ffi::OsString;

use hadio_job::{Configuration, Emitter, Input, Job, Options};

fn main() -> Result<(), Box<dyn Error>> {
    run(&std::env::args_os().skip(1).collect::<Vec<_>>())
}

pub(crate) fn run(paths: &[OsString]) -> Result<(), Box<dyn Error>> {
    let Some((output, logs @ [_, ..])) = paths.split_last() else {
        return Err("usage: chain LOGS... OUTPUT".into());
    };
    let mut conf = Configuration::from_env()?;
    conf.set("hive.exec.compress.intermediate", "true");
    conf.set("hive.intermediate.compression.codec", "lz4");
    conf.set("hive.intermediate.compression.type", "BLOCK");

    let mut options = Options::new(&conf)?;
    options.filters.push("8=action=click".parse()?);
    let input = Input::list(logs, options)?;
    let clicks_by_user = Job::new(&input, &conf)?
        .field("4".parse()?)
        .map(|record, out: &mut Emitter<[u8], u64>| {
            out.emit(record.field(0).ok_or("a click has no user")?, 1)
        })
        .combine(|total, more| *total += more)
        .reduce(|user, clicks, out| out.write(user, clicks.sum::<u64>()))
        .write_intermediate()?;

    // Each record is a value that the first job wrote; `sequence_key` would give the user.
    let input = Input::list([clicks_by_user.path()], Options::new(&conf)?)?;
    Job::new(&input, &conf)?
        .map(|record, out: &mut Emitter<u64, u64>| {
            out.emit(&str::from_utf8(record.bytes())?.parse()?, 1)
        })
        .combine(|total, more| *total += more)
        .reduce(|clicks, users, out| out.write(clicks, users.sum::<u64>()))
        .write(output)?;
    Ok(())
}
