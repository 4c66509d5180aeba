use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::mem;

/// The size of every pooled buffer: what a line reader wants, so that one can be handed on filled.
pub(super) const BUFFER_SIZE: usize = 256 << 10;

/// A buffered reader over a pooled buffer, whose head can be seen before it is read.
pub(super) struct Peek<R> {
    inner: R,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    at_end: bool,
    /// Met while looking ahead, and held back until the bytes before it are read.
    failure: Option<io::Error>,
}

impl<R: Read> Peek<R> {
    /// Reads until it holds `wanted` bytes, the end, or a failure.
    pub(super) fn new(inner: R, buffer: Option<Vec<u8>>, wanted: usize) -> Self {
        let buffer = buffer
            .filter(|buffer| buffer.len() >= BUFFER_SIZE)
            .unwrap_or_else(|| vec![0; BUFFER_SIZE]);
        let mut peek = Self { inner, buffer, start: 0, end: 0, at_end: false, failure: None };
        while peek.end < wanted.min(BUFFER_SIZE) && !peek.at_end && peek.failure.is_none() {
            match peek.inner.read(&mut peek.buffer[peek.end..BUFFER_SIZE]) {
                Ok(count) => (peek.end, peek.at_end) = (peek.end + count, count == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => peek.failure = Some(error),
            }
        }
        peek
    }

    /// The bytes read so far, and whether they are all there is.
    pub(super) fn head(&self) -> (&[u8], bool) {
        (&self.buffer[self.start..self.end], self.at_end)
    }

    /// Gives up the buffer with the length of the head in it. Reads go on after the head, unbuffered.
    pub(super) fn take_buffer(&mut self) -> (Vec<u8>, usize) {
        self.start = 0;
        (mem::take(&mut self.buffer), mem::take(&mut self.end))
    }

    /// Fails if looking ahead did.
    pub(super) fn check(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }
}

impl<R: Read> Read for Peek<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.start < self.end {
            let count = (&self.buffer[self.start..self.end]).read(out)?;
            self.start += count;
            return Ok(count);
        }
        self.check()?;
        if self.at_end { Ok(0) } else { self.inner.read(out) }
    }
}

impl<R: Read> BufRead for Peek<R> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.start == self.end && !self.at_end {
            self.check()?;
            self.buffer.resize(BUFFER_SIZE, 0);
            (self.start, self.end) = (0, 0);
            self.end = self.inner.read(&mut self.buffer)?;
            self.at_end = self.end == 0;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.start = (self.start + count).min(self.end);
    }
}

impl<R: Read + Seek> Seek for Peek<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        (self.start, self.end, self.at_end) = (0, 0, false);
        self.inner.seek(to)
    }
}
