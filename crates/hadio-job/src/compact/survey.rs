//! Learning from the start of each file what it is.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use hadio_codec::Codec;
use hadio_fields::Selection;
use hadio_fs::{FileStatus, Name};
use hadio_input::{Batch, Input, Look, Sink, Source, Wrapping};
use hadio_seqfile::Header;
use serde::{Deserialize, Serialize};

use super::{Compact, unfit};
use crate::Error;

const MAX_HEADER_LEN: usize = 1 << 20;
const SHOWN_LEN: usize = 200;

/// A file, and what its start shows.
pub(super) struct Member {
    pub(super) file: FileStatus,
    pub(super) wrapping: Wrapping,
    /// Hadoop's codec for the compression that it has.
    pub(super) codec: Option<Arc<dyn Codec>>,
    pub(super) sequence: Option<Header>,
    pub(super) has_content: bool,
    /// Its header, or else its first line that is neither blank nor a comment.
    pub(super) opening: Option<Opening>,
    pub(super) failure: Option<Error>,
}

/// Enough of some lines to compare and to show them.
#[derive(Clone, PartialEq)]
pub(super) struct Opening {
    hash: u64,
    pub(super) shown: Name,
}

/// What each output starts with: a header, and the lines before it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) has_bom: bool,
    pub(super) lines: Vec<HeadLine>,
    /// Whether an LF after it would join its last terminator.
    pub(super) ends_with_cr: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct HeadLine {
    pub(super) content: Name,
    pub(super) terminator: Name,
    /// False for a comment or a blank line, in which files may differ.
    pub(super) counts: bool,
}

/// Whether `line` counts towards the header's place.
pub(super) fn counts(ignored: &Selection, line: &[u8]) -> bool {
    !line.is_empty() && !ignored.ignores(line)
}

pub(super) fn shown(line: &[u8]) -> Name {
    line[..line.len().min(SHOWN_LEN)].into()
}

/// Reads up to the header, or the first record.
struct Opener<'a> {
    ignored: &'a Selection,
    wanted: usize,
    keeps_head: bool,
    head: Head,
    head_len: usize,
    hasher: DefaultHasher,
    opening: Option<Opening>,
    sequence: Option<Header>,
    has_content: bool,
}

/// Why a look ended: with `None`, it had seen enough.
struct Stop(Option<Error>);

impl From<hadio_input::Error> for Stop {
    fn from(error: hadio_input::Error) -> Self {
        Self(Some(error.into()))
    }
}

impl Sink for Opener<'_> {
    type Error = Stop;

    fn begin(&mut self, source: &Source<'_>) -> Result<(), Stop> {
        if !std::mem::replace(&mut self.has_content, true) {
            self.sequence = source.sequence.cloned();
        }
        if source.sequence.is_some() { Err(Stop(None)) } else { Ok(()) }
    }

    fn batch(&mut self, source: &Source<'_>, batch: Batch<'_>) -> Result<(), Stop> {
        self.head.has_bom |= batch.follows_bom();
        let Some(lines) = batch.lines() else { return Ok(()) };
        let mut rest = lines.rest();
        for line in lines {
            let terminator = &rest[line.bytes.len()..line.range.len()];
            rest = &rest[line.range.len()..];
            let counts = counts(self.ignored, line.bytes);
            if self.keeps_head {
                self.head_len += line.range.len();
                if self.head_len > MAX_HEADER_LEN {
                    let cause = "the header and the lines before it are longer than 1 MiB";
                    return Err(Stop(Some(unfit(source.path, cause))));
                }
                let (content, terminator) = (line.bytes.into(), terminator.into());
                self.head.lines.push(HeadLine { content, terminator, counts });
            }
            if counts {
                line.bytes.hash(&mut self.hasher);
                self.wanted -= 1;
            }
            if self.wanted == 0 {
                self.opening =
                    Some(Opening { hash: self.hasher.finish(), shown: shown(line.bytes) });
                return Err(Stop(None));
            }
        }
        Ok(())
    }
}

impl Compact {
    pub(super) fn survey(&self, files: Vec<FileStatus>) -> Result<Vec<Member>, Error> {
        let (input, ignored) = (self.input(files)?, self.ignored_lines()?);
        let registry = &self.options.registry;
        let member = |(file, look): (&FileStatus, Look<Opener<'_>>)| {
            let Opener { sequence, opening, has_content, .. } = look.sink;
            let class = sequence.as_ref().and_then(|header| header.codec_class.as_ref());
            let codec = class.and_then(|class| registry.by_name(class));
            let codec = codec.or(look.wrapping.codec.as_ref());
            Member {
                file: file.clone(),
                codec: codec.map(|codec| registry.hadoop_codec(codec).clone()),
                wrapping: look.wrapping,
                sequence,
                has_content,
                opening,
                failure: look.stopped.and_then(|stop| stop.0),
            }
        };
        Ok(input.files().iter().zip(self.open(&input, &ignored, false)?).map(member).collect())
    }

    /// The header of `file`, with the lines before it.
    pub(super) fn head(&self, file: &FileStatus) -> Result<Head, Error> {
        let (input, ignored) = (self.input([file.clone()])?, self.ignored_lines()?);
        let mut head = Head::default();
        for look in self.open(&input, &ignored, true)? {
            look.stopped.and_then(|stop| stop.0).map_or(Ok(()), Err)?;
            head = look.sink.head;
        }
        let delimiter = &input.options().lines.delimiter;
        head.ends_with_cr = delimiter.ends(b"\n")
            && head.lines.last().is_some_and(|line| line.terminator.0 == b"\r");
        for line in head.lines.iter_mut().filter(|line| line.terminator.0.is_empty()) {
            line.terminator = delimiter.terminator().into();
        }
        Ok(head)
    }

    fn open<'a>(
        &self,
        input: &Input,
        ignored: &'a Selection,
        keeps_head: bool,
    ) -> Result<Vec<Look<Opener<'a>>>, Error> {
        let opener = || Opener {
            ignored,
            wanted: self.header.unwrap_or(1).max(1),
            keeps_head,
            head: Head::default(),
            head_len: 0,
            hasher: DefaultHasher::new(),
            opening: None,
            sequence: None,
            has_content: false,
        };
        Ok(input.read_each(&Vec::from_iter(0..input.files().len()), opener)?)
    }
}
