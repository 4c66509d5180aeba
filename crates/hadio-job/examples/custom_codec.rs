//! Copies records into files of a codec of our own, and counts them there: `custom_codec LOGS... OUTPUT`.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::sync::Arc;

use hadio_job::codec::{self, Codec, Decoder, Encoder};
use hadio_job::{Configuration, Count, Input, Job, Options, Resources};

/// Stores each run of one byte as its length, from 1 to 255, and the byte.
#[derive(Debug)]
pub(crate) struct RunLength;

impl Codec for RunLength {
    fn name(&self) -> &str {
        "rle"
    }

    fn aliases(&self) -> &[&str] {
        &[]
    }

    fn class_names(&self) -> &[&str] {
        &["com.example.RunLengthCodec"]
    }

    fn extension(&self) -> &str {
        ".rle"
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(Run::default())
    }

    fn encoder(&self, _: &Configuration) -> Result<Box<dyn Encoder>, codec::Error> {
        Ok(Box::new(RunLength))
    }
}

impl Encoder for RunLength {
    fn write(&mut self, data: &[u8], dst: &mut dyn Write) -> io::Result<()> {
        let runs = data.chunk_by(u8::eq).flat_map(|run| run.chunks(255));
        dst.write_all(&runs.flat_map(|run| [run.len() as u8, run[0]]).collect::<Vec<_>>())
    }

    fn finish(&mut self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}

/// What is left of the run that is being decoded.
#[derive(Default)]
struct Run {
    len: u8,
    byte: u8,
}

impl Decoder for Run {
    fn reset(&mut self) {
        self.len = 0;
    }

    fn read(&mut self, src: &mut dyn BufRead, out: &mut [u8]) -> io::Result<usize> {
        for (filled, slot) in out.iter_mut().enumerate() {
            while self.len == 0 {
                if src.fill_buf()?.is_empty() {
                    return Ok(filled);
                }
                let mut pair = [0; 2];
                src.read_exact(&mut pair)?;
                [self.len, self.byte] = pair;
            }
            *slot = self.byte;
            self.len -= 1;
        }
        Ok(out.len())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{} records", run(&std::env::args_os().skip(1).collect::<Vec<_>>())?);
    Ok(())
}

pub(crate) fn run(paths: &[OsString]) -> Result<u64, Box<dyn Error>> {
    let Some((output, logs @ [_, ..])) = paths.split_last() else {
        return Err("usage: custom_codec LOGS... OUTPUT".into());
    };
    let mut conf = Configuration::from_env()?;
    conf.set("mapreduce.output.fileoutputformat.compress", "true");
    conf.set("mapreduce.output.fileoutputformat.compress.codec", "rle");
    let mut options = Options::new(&conf)?;
    options.registry.register(Arc::new(RunLength));

    let input = Input::list(logs, options.clone())?;
    Job::new(&input, &conf)?
        .map_only(|record, out| out.write_value(record.bytes()))
        .write(output)?;

    let resources = Resources::from_conf(&conf, &options.registry)?;
    let mut records = 0;
    Count::default().run(&Input::list([output], options)?, &resources)?.for_each(|group| {
        records = group.count();
        Ok::<_, hadio_job::Error>(())
    })?;
    Ok(records)
}
