//! Writing and reading each codec and SequenceFile layout on one thread, beside Hadoop's warm JVM.
//!
//! `library-speed` takes the same requests as the Java program, and both read what Hadoop wrote.

use std::path::{Path, PathBuf};

use anyhow::Result;
use toolbox::Server;

use super::hadoop;
use crate::bench::answer::Check;
use crate::bench::outcome::Role;
use crate::bench::program::{Program, Words, words};
use crate::bench::race::Race;
use crate::bench::{Row, Target};
use crate::data::{self, DataSet};

const TWICE: Target = Target::Times(2.0);

const FORMATS: &[Format] = &[
    Format::stream("gzip", "gz"),
    Format::stream("deflate", "deflate"),
    Format { text: data::SHORT_SAMPLE, ..Format::stream("bzip2", "bz2") },
    Format::stream("snappy", "snappy"),
    Format::stream("lz4", "lz4"),
    // With its native library, Hadoop would run the same C code as we do.
    Format { target: Target::CodecAlone, rival: "aircompressor", ..Format::stream("zstd", "zst") },
    Format {
        text: data::SHORT_SAMPLE,
        rival: "aircompressor",
        ..Format::stream("lzo", "lzo_deflate")
    },
    Format::sequence_file("seq-none", "NONE", "default"),
    Format { text: data::SHORT_SAMPLE, ..Format::sequence_file("seq-record", "RECORD", "default") },
    Format::sequence_file("seq-block", "BLOCK", "default"),
    Format::sequence_file("seq-block-snappy", "BLOCK", "snappy"),
];

const WRITTEN_BY_HADOOP: DataSet = DataSet {
    name: "written-by-hadoop",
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
    text: DataSet,
    target: Target,
    rival: &'static str,
}

pub(super) fn rows() -> Vec<Row> {
    let row = |verb, format: &'static Format, enter: fn(&Format, &mut Race) -> Result<()>| {
        let title = match format.layout {
            None => format!("{verb} {}", format.name),
            Some(("NONE", _)) => format!("{verb} a SequenceFile, NONE"),
            Some((layout, codec)) => format!("{verb} a SequenceFile, {layout} {codec}"),
        };
        Row::new(format!("{verb}-{}", format.name), title, format.target, move |it| {
            enter(format, it)
        })
    };
    FORMATS
        .iter()
        .flat_map(|it| [row("write", it, Format::write), row("read", it, Format::read)])
        .collect()
}

impl Format {
    const fn stream(name: &'static str, suffix: &'static str) -> Self {
        Self { name, suffix, layout: None, text: data::SAMPLE, target: TWICE, rival: "Hadoop" }
    }

    const fn sequence_file(name: &'static str, layout: &'static str, codec: &'static str) -> Self {
        Self { layout: Some((layout, codec)), ..Self::stream(name, "seq") }
    }

    fn write(&self, race: &mut Race) -> Result<()> {
        race.check = Check::Files;
        self.enter_both(race, self.write_request(&race.output)?);
        if self.layout.is_none() {
            race.codec_alone(&[self.text_file()?], self.suffix);
        }
        Ok(())
    }

    fn read(&self, race: &mut Race) -> Result<()> {
        let file = self.file_in(&WRITTEN_BY_HADOOP.path()?);
        if self.layout.is_some() {
            self.enter_both(race, words!["scan-seq", file]);
        } else {
            self.enter_both(race, words!["decode", file, "/dev/null"]);
            race.codec_alone(&[file], "log");
        }
        Ok(())
    }

    fn enter_both(&self, race: &mut Race, request: Words) {
        let timer = race.options.binaries.timer("library-speed");
        race.enter("hadio", Role::Hadio, timer.and_then(|it| Program::warm(it, request.clone())));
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
