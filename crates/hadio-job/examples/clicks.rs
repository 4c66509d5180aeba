//! Counts the clicks on each button: `clicks LOGS... OUTPUT`.

use std::error::Error;
use std::ffi::OsString;

use hadio_job::{Configuration, Emitter, Input, Job, Options};

fn main() -> Result<(), Box<dyn Error>> {
    run(&std::env::args_os().skip(1).collect::<Vec<_>>())
}

pub(crate) fn run(paths: &[OsString]) -> Result<(), Box<dyn Error>> {
    let Some((output, logs @ [_, ..])) = paths.split_last() else {
        return Err("usage: clicks LOGS... OUTPUT".into());
    };
    let conf = Configuration::from_env()?;
    let mut options = Options::new(&conf)?;
    // A filter searches whole buffers, which is much faster than a test in the mapper.
    options.filters.push("8=action=click".parse()?);
    let input = Input::list(logs, options)?;

    let report = Job::new(&input, &conf)?
        .field("9".parse()?)
        .map(|record, out: &mut Emitter<[u8], u64>| {
            out.emit(record.field(0).ok_or("a click has no button")?, 1)
        })
        .combine(|total, more| *total += more)
        .reduce(|button, clicks, out| out.write(button, clicks.sum::<u64>()))
        .write(output)?;
    report.warnings.iter().for_each(|warning| eprintln!("{warning}"));
    Ok(())
}
