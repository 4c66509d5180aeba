use std::ops::Range;

use memchr::memmem::Finder;

use crate::Position;
use crate::delimiter::{Span, line};

/// One record, borrowed from a reader's buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// The record without its terminator.
    pub bytes: &'a [u8],
    /// Where it starts in its file.
    pub position: Position,
    /// Its place in [`Chunk::bytes`], terminator included.
    pub range: Range<usize>,
}

/// A run of whole records, as they lie in the text.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) start: Position,
    /// The length of the byte order mark that was dropped before `bytes`.
    pub(crate) mark: usize,
    /// `None` for plain lines, whose edges are found only when asked for.
    pub(crate) spans: Option<&'a [Span]>,
}

impl<'a> Chunk<'a> {
    /// The records with their terminators. Any that were skipped for their length are still in it.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Whether the file's byte order mark stood before this chunk.
    pub fn follows_bom(&self) -> bool {
        self.mark > 0
    }

    /// The records in order.
    #[inline]
    pub fn records(&self) -> Records<'a> {
        Records { chunk: *self, next: 0 }
    }
}

/// The records of a [`Chunk`]. [`Iterator::count`] is much faster than visiting them.
#[derive(Clone, Debug)]
pub struct Records<'a> {
    pub(crate) chunk: Chunk<'a>,
    /// An index into the chunk's spans if it has them, else into its bytes.
    pub(crate) next: usize,
}

impl<'a> Records<'a> {
    /// Goes on to the record in which `literal` next begins, without finding the edges of those between.
    #[inline]
    pub fn next_holding(&mut self, literal: &Finder<'_>) -> Option<Record<'a>> {
        let rest = self.rest();
        let from = self.chunk.bytes.len() - rest.len();
        let Some(found) = literal.find(rest) else {
            self.next = self.chunk.spans.map_or(self.chunk.bytes.len(), <[Span]>::len);
            return None;
        };
        match self.chunk.spans {
            Some(spans) => {
                self.next +=
                    spans[self.next..].iter().take_while(|span| span.end <= from + found).count();
            }
            None => {
                // A match that begins with the LF of a CRLF lies in the line before it.
                let before = &rest[..found];
                let before = crate::delimiter::settled(before, rest.get(found) == Some(&b'\n'));
                self.next += memchr::memrchr2(b'\n', b'\r', before).map_or(0, |at| at + 1);
            }
        }
        self.next()
    }

    /// The bytes of the records still to come.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        let Chunk { bytes, spans, .. } = self.chunk;
        &bytes[spans.map_or(self.next, |spans| {
            spans.get(self.next).map_or(bytes.len(), |span| span.start)
        })..]
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline]
    fn next(&mut self) -> Option<Record<'a>> {
        let Chunk { bytes, start, mark, spans } = self.chunk;
        let span = match spans {
            Some(spans) => {
                let span = *spans.get(self.next)?;
                self.next += 1;
                span
            }
            None if self.next == bytes.len() => return None,
            None => {
                let unterminated =
                    Span { start: self.next, content_end: bytes.len(), end: bytes.len() };
                let span = line(bytes, self.next, self.next).unwrap_or(unterminated);
                self.next = span.end;
                span
            }
        };
        Some(Record {
            bytes: &bytes[span.start..span.content_end],
            position: if span.start == 0 { start } else { start.plus(mark + span.start) },
            range: span.start..span.end,
        })
    }

    fn count(self) -> usize {
        if let Some(spans) = self.chunk.spans {
            return spans.len() - self.next;
        }
        let rest = self.rest();
        let lone_crs =
            memchr::memchr_iter(b'\r', rest).filter(|&at| rest.get(at + 1) != Some(&b'\n')).count();
        let unterminated = !matches!(rest.last(), None | Some(b'\n' | b'\r'));
        memchr::memchr_iter(b'\n', rest).count() + lone_crs + usize::from(unterminated)
    }
}
