//! The rolling buffer over a source's text.

use std::io::{self, Read};

use crate::source::Source;

/// Large enough that calls into a codec cost little, and small enough to stay in a core's cache.
const CAPACITY: usize = 256 << 10;

pub(crate) struct Window {
    pub(crate) buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// The text offset of the first pending byte.
    pub(crate) offset: u64,
    pub(crate) at_end: bool,
    /// Held back until the whole records before it have been handed out.
    failure: Option<io::Error>,
}

impl Window {
    pub(crate) fn new(offset: u64) -> Self {
        Self { buffer: Vec::new(), start: 0, end: 0, offset, at_end: false, failure: None }
    }

    pub(crate) fn adopt(&mut self, buffer: Vec<u8>, filled: usize) {
        (self.start, self.end) = (0, filled.min(buffer.len()));
        self.buffer = buffer;
    }

    pub(crate) fn pending(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// Moves past `count` bytes, and says where they stay in the buffer until the next fill.
    pub(crate) fn consume(&mut self, count: usize) -> std::ops::Range<usize> {
        self.start += count;
        self.offset += count as u64;
        self.start - count..self.start
    }

    /// The distance from the first pending byte to text offset `offset`.
    pub(crate) fn distance(&self, offset: u64) -> usize {
        usize::try_from(offset.saturating_sub(self.offset)).unwrap_or(usize::MAX)
    }

    /// Reads more text, growing to at most `most` bytes if the pending text needs it.
    pub(crate) fn fill<R: Read>(&mut self, source: &mut Source<R>, most: usize) -> io::Result<()> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        // The caller searches the pending text again, which stays linear because it doubles each time.
        let wanted = (self.end * 2).min(most).max(self.end + 1);
        if self.buffer.is_empty() {
            self.buffer = vec![0; CAPACITY];
        }
        if self.buffer.len() < wanted {
            self.buffer.reserve_exact(wanted - self.buffer.len());
            self.buffer.resize(wanted, 0);
        }
        // After a long record, go back to reads that fit in the cache.
        let room = self.buffer.len().min(wanted.max(CAPACITY));
        while self.end < wanted {
            match source.read(&mut self.buffer[self.end..room]) {
                Ok(0) => {
                    self.at_end = true;
                    break;
                }
                Ok(count) => self.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.failure = Some(error);
                    break;
                }
            }
        }
        Ok(())
    }
}
