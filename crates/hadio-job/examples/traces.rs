//! Lists the paths that each user visited, in order of time: `traces LOGS... OUTPUT`.
//!
//! It shows a value type of your own, a combiner, a counter and compressed map output.

use std::error::Error;
use std::ffi::OsString;

use hadio_job::{Configuration, Emitter, Input, Job, Options, Value};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Visit {
    time: String,
    path: String,
}

impl Value for Visit {
    fn encode(&self, out: &mut Vec<u8>) {
        self.time.encode(out);
        self.path.encode(out);
    }

    fn decode(input: &mut &[u8]) -> Option<Self> {
        Some(Self { time: String::decode(input)?, path: String::decode(input)? })
    }

    fn heap_size(&self) -> usize {
        self.time.heap_size() + self.path.heap_size()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    run(&std::env::args_os().skip(1).collect::<Vec<_>>())
}

pub(crate) fn run(paths: &[OsString]) -> Result<(), Box<dyn Error>> {
    let Some((output, logs @ [_, ..])) = paths.split_last() else {
        return Err("usage: traces LOGS... OUTPUT".into());
    };
    let mut conf = Configuration::from_env()?;
    conf.set("mapreduce.map.output.compress", "true");
    conf.set("mapreduce.map.output.compress.codec", "lz4");
    let input = Input::list(logs, Options::new(&conf)?)?;

    let report = Job::new(&input, &conf)?
        .field("1".parse()?)
        .field("4".parse()?)
        .field("6".parse()?)
        .map(|record, out: &mut Emitter<[u8], Vec<Visit>>| {
            let [Some(time), Some(user), Some(url)] = [0, 1, 2].map(|at| record.field(at)) else {
                out.count(("Traces", "Incomplete records"), 1);
                return Ok(());
            };
            let url = str::from_utf8(url)?;
            let path = url.split_once('?').map_or(url, |(path, _)| path).into();
            out.emit(user, vec![Visit { time: str::from_utf8(time)?.into(), path }])
        })
        .combine(|trace, more| trace.extend(more))
        .reduce(|user, traces, out| {
            // The combiner met the visits in no set order.
            let mut visits: Vec<Visit> = traces.flatten().collect();
            visits.sort();
            let paths: Vec<String> = visits.into_iter().map(|visit| visit.path).collect();
            out.write(user, paths.join(" "))
        })
        .write(output)?;
    eprintln!("{}", report.counters);
    Ok(())
}
