//! Sorted segments read as one.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;
use std::sync::Arc;

use hadio_input::Workers;

use super::pairs::{put_bytes, take_pair};
use super::run::Run;
use super::spill::{Extent, Spill};
use crate::Error;

/// Pairs are fetched from a run in batches of this size, so that their cache misses overlap.
const BATCH_SIZE: usize = 16 << 10;

/// Fills an empty buffer with the next serialised pairs, or returns false at the end.
pub(crate) type Frames = Box<dyn FnMut(&mut Vec<u8>) -> Result<bool, Error> + Send>;

/// Sorted pairs of one partition.
pub(super) enum Segment {
    Memory(Arc<Run>, Range<usize>),
    Spilled(std::vec::IntoIter<Extent>),
    Elsewhere(Frames),
}

struct Cursor {
    segment: Segment,
    frame: Vec<u8>,
    key: Range<usize>,
    value: Range<usize>,
}

impl Cursor {
    #[inline]
    fn pair(&self) -> (&[u8], &[u8]) {
        (&self.frame[self.key.clone()], &self.frame[self.value.clone()])
    }

    /// False at the segment's end.
    fn advance(&mut self, spill: &Spill, workers: &Workers) -> Result<bool, Error> {
        while self.value.end == self.frame.len() {
            workers.check()?;
            self.frame.clear();
            self.value = 0..0;
            match &mut self.segment {
                Segment::Memory(run, range) => {
                    while let Some(index) =
                        (self.frame.len() < BATCH_SIZE).then(|| range.next()).flatten()
                    {
                        let (key, value) = run.get(index);
                        put_bytes(&mut self.frame, key);
                        put_bytes(&mut self.frame, value);
                    }
                    if self.frame.is_empty() {
                        return Ok(false);
                    }
                }
                Segment::Spilled(extents) => match extents.next() {
                    Some(extent) => spill.read(&extent, &mut self.frame)?,
                    None => return Ok(false),
                },
                Segment::Elsewhere(read) => {
                    if !read(&mut self.frame)? {
                        return Ok(false);
                    }
                }
            }
        }
        let (key, value) =
            take_pair(&mut &self.frame[self.value.end..]).ok_or(Error::Undecodable)?;
        let place = |part: &[u8]| {
            let start = part.as_ptr().addr() - self.frame.as_ptr().addr();
            start..start + part.len()
        };
        (self.key, self.value) = (place(key), place(value));
        Ok(true)
    }
}

/// Reversed, because the heap gives its greatest first.
impl Ord for Cursor {
    fn cmp(&self, other: &Self) -> Ordering {
        other.pair().cmp(&self.pair())
    }
}

impl PartialOrd for Cursor {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cursor {
    fn eq(&self, other: &Self) -> bool {
        self.pair() == other.pair()
    }
}

impl Eq for Cursor {}

pub(crate) struct Merge<'a> {
    spill: &'a Spill,
    workers: &'a Workers,
    cursors: BinaryHeap<Box<Cursor>>,
}

impl<'a> Merge<'a> {
    pub(super) fn new(
        spill: &'a Spill,
        workers: &'a Workers,
        segments: impl IntoIterator<Item = Segment>,
    ) -> Result<Self, Error> {
        let mut cursors = BinaryHeap::new();
        for segment in segments {
            let mut cursor =
                Box::new(Cursor { segment, frame: Vec::new(), key: 0..0, value: 0..0 });
            if cursor.advance(spill, workers)? {
                cursors.push(cursor);
            }
        }
        Ok(Self { spill, workers, cursors })
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<(&[u8], &[u8])> {
        self.cursors.peek().map(|cursor| cursor.pair())
    }

    pub(crate) fn advance(&mut self) -> Result<(), Error> {
        let Some(mut least) = self.cursors.peek_mut() else { return Ok(()) };
        let advanced = least.advance(self.spill, self.workers);
        if !matches!(advanced, Ok(true)) {
            PeekMut::pop(least);
        }
        advanced.map(drop)
    }
}
