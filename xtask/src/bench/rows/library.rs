//! Writing and reading each codec and SequenceFile layout beside Hadoop's warm JVM.
//!
//! Hadoop codes a stream on one thread. So does hadio, except in the rows named `all-cores`.
//! `library-speed` takes the same requests as the Java program, and both read what Hadoop wrote.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sample_logs::logs;
use toolbox::{Server, project};

use super::hadoop;
use crate::bench::answer::Check;
use crate::bench::outcome::Role;
use crate::bench::program::{Program, Words, words};
use crate::bench::race::Race;
use crate::bench::{Row, Target};
use crate::data::{self, DataSet};

const LZO_SUFFIX: &str = "lzo_deflate";

const TWICE: Target = Target::Times(2.0);

const FORMATS: &[Format] = &[
    Format::stream("gzip", "gz"),
    Format::stream("deflate", "deflate"),
    Format { text: data::SHORT_SAMPLE, ..Format::in_blocks("bzip2", "bz2") },
    Format::in_blocks("snappy", "snappy"),
    Format::in_blocks("lz4", "lz4"),
    // With its native library, Hadoop would run the same C code as we do.
    Format { target: Target::CodecAlone, rival: "aircompressor", ..Format::stream("zstd", "zst") },
    Format { rival: "aircompressor", ..Format::in_blocks("lzo", LZO_SUFFIX) },
    Format::sequence_file("seq-none", "NONE", "default"),
    Format { text: data::SHORT_SAMPLE, ..Format::sequence_file("seq-record", "RECORD", "default") },
    Format { text: TINY_VALUES, ..Format::sequence_file("seq-record-tiny", "RECORD", "default") },
    Format {
        text: data::SHORT_SAMPLE,
        ..Format::sequence_file("seq-record-gzip", "RECORD", "gzip")
    },
    Format {
        text: data::SHORT_SAMPLE,
        ..Format::sequence_file("seq-record-snappy", "RECORD", "snappy")
    },
    Format { text: data::SHORT_SAMPLE, ..Format::sequence_file("seq-record-lz4", "RECORD", "lz4") },
    Format::sequence_file("seq-block", "BLOCK", "default"),
    Format::sequence_file("seq-block-snappy", "BLOCK", "snappy"),
    Format::sequence_file("seq-block-lz4", "BLOCK", "lz4"),
    Format { text: data::SHORT_SAMPLE, ..Format::sequence_file("seq-block-gzip", "BLOCK", "gzip") },
];

/// Each field of a log that has at most 20 bytes, as a line.
const TINY_VALUES: DataSet = DataSet {
    name: "tiny-values",
    make: |dir| {
        let log = logs(1, 1, 10_000)[0].render(sample_logs::Format::Tsv);
        let fields = log.split(|byte| b"\t\n".contains(byte));
        let tiny = fields.filter(|field| (1..=20).contains(&field.len()));
        let lines: Vec<u8> = tiny.flat_map(|field| field.iter().chain(b"\n")).copied().collect();
        fs::create_dir(dir.join("all"))?;
        Ok(fs::write(dir.join("all/access.log"), lines)?)
    },
};

const WRITTEN_BY_HADOOP: DataSet = DataSet {
    name: "hadoop-formats",
    make: |dir| {
        let mut hadoop = Server::start(hadoop("hadio.Main")?)?;
        FORMATS.iter().try_for_each(|format| hadoop.ask(&format.write_request(dir)?).map(drop))
    },
};

struct Format {
    name: &'static str,
    suffix: &'static str,
    /// For a SequenceFile, its layout and codec.
    layout: Option<(&'static str, &'static str)>,
    /// Whether one file decodes on many threads.
    decodes_in_parallel: bool,
    text: DataSet,
    target: Target,
    rival: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Cores {
    One,
    All,
}

type Enter = fn(&Format, &mut Race, Cores) -> Result<()>;

pub(super) fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for format in FORMATS {
        for (verb, enter) in [("write", Format::write as Enter), ("read", Format::read)] {
            let name = format!("{verb}-{}", format.name);
            let title = format!("{verb} {}", format.title());
            let (one, all) =
                (format!("{title}, one thread"), format!("{title}, all cores against one"));
            rows.push(Row::new(&name, one, format.target, move |it| enter(format, it, Cores::One)));
            if format.layout.is_none() {
                let name = name + "-all-cores";
                rows.push(Row::new(name, all, TWICE, move |it| enter(format, it, Cores::All)));
            }
        }
    }
    rows
}

impl Format {
    const fn stream(name: &'static str, suffix: &'static str) -> Self {
        let (text, rival) = (data::SAMPLE, "Hadoop");
        Self { name, suffix, layout: None, decodes_in_parallel: false, text, target: TWICE, rival }
    }

    const fn in_blocks(name: &'static str, suffix: &'static str) -> Self {
        Self { decodes_in_parallel: true, ..Self::stream(name, suffix) }
    }

    const fn sequence_file(name: &'static str, layout: &'static str, codec: &'static str) -> Self {
        Self { layout: Some((layout, codec)), ..Self::stream(name, "seq") }
    }

    fn title(&self) -> String {
        let values = if self.text.name == TINY_VALUES.name { " of tiny values" } else { "" };
        match self.layout {
            None => self.name.to_owned(),
            Some(("NONE", _)) => format!("a SequenceFile{values}, NONE"),
            Some((layout, codec)) => format!("a SequenceFile{values}, {layout} {codec}"),
        }
    }

    fn write(&self, race: &mut Race, cores: Cores) -> Result<()> {
        race.check = Check::Files;
        self.enter_both(race, self.write_request(&race.output)?, cores);
        if self.layout.is_none() {
            codec_alone(race, self.text_file()?, self.suffix, cores);
        }
        Ok(())
    }

    fn read(&self, race: &mut Race, cores: Cores) -> Result<()> {
        let file = self.file_in(&WRITTEN_BY_HADOOP.path()?);
        if self.layout.is_some() {
            self.enter_both(race, words!["scan-seq", file], cores);
        } else {
            self.enter_both(race, words!["decode", file, "/dev/null"], cores);
            codec_alone(
                race,
                file,
                "log",
                if self.decodes_in_parallel { cores } else { Cores::One },
            );
        }
        Ok(())
    }

    fn enter_both(&self, race: &mut Race, request: Words, cores: Cores) {
        let mut ours = request.clone();
        if cores == Cores::All {
            ours.push(project::threads().to_string().into());
        }
        let timer = race.options.binaries.timer("library-speed");
        race.enter("hadio", Role::Hadio, timer.and_then(|it| Program::warm(it, ours)));
        race.leading_rival(self.rival, || match self.rival {
            "Hadoop" => Program::engine(hadoop("hadio.Main")?, request),
            _ => Program::warm(hadoop("hadio.Main")?, request),
        });
    }

    fn write_request(&self, dir: &Path) -> Result<Words> {
        let (text, file) = (self.text_file()?, self.file_in(dir));
        Ok(match self.layout {
            Some((layout, codec)) => words!["write-seq", text, file, layout, codec],
            None => words!["encode", text, file, "65536"],
        })
    }

    fn text_file(&self) -> Result<PathBuf> {
        Ok(self.text.path()?.join("all/access.log"))
    }

    fn file_in(&self, dir: &Path) -> PathBuf {
        dir.join("all").join(self.name).with_extension(self.suffix)
    }
}

fn codec_alone(race: &mut Race, file: PathBuf, to: &str, cores: Cores) {
    // The LZO coders are our own, so there is no library to time alone.
    if to == LZO_SUFFIX || file.extension().is_some_and(|suffix| suffix == LZO_SUFFIX) {
        return;
    }
    match cores {
        Cores::One => race.codec_alone(&[file], to),
        Cores::All => race.codec_alone_split(&[file], to),
    }
}
