//! What the fuzzer decides besides the content of a file.

use std::io::BufReader;
use std::ops::Range;

/// Taken from the last eight bytes of an input, so that any file with a tail is a seed.
#[derive(Clone, Copy)]
pub(crate) struct Choices {
    /// The most bytes that the source gives at a time.
    pub(crate) feed_len: usize,
    /// The most bytes that are asked for at a time.
    pub(crate) read_len: usize,
    /// Its meaning is up to the target.
    pub(crate) mode: u8,
    points: [u16; 2],
}

impl Choices {
    /// Parts an input into a file and the choices.
    pub(crate) fn split(input: &[u8]) -> Option<(&[u8], Self)> {
        let (file, &[mode, feed, a, b, c, d, e, f]) = input.split_last_chunk()?;
        let choices = Self {
            feed_len: usize::from(feed) + 1,
            read_len: usize::from(u16::from_le_bytes([a, b])) + 1,
            mode,
            points: [[c, d], [e, f]].map(u16::from_le_bytes),
        };
        Some((file, choices))
    }

    pub(crate) fn source(self, file: &[u8]) -> BufReader<&[u8]> {
        BufReader::with_capacity(self.feed_len, file)
    }

    /// Mostly one, as threads are slow to start.
    pub(crate) fn threads(self) -> usize {
        if self.mode % 16 == 15 { 2 } else { 1 }
    }

    /// Two offsets in `file`, or at its end.
    pub(crate) fn points(self, file: &[u8]) -> [usize; 2] {
        self.points.map(|point| usize::from(point) % (file.len() + 1))
    }

    /// Moves the points to within a byte of `landmarks`, which chance alone would seldom hit.
    pub(crate) fn near(self, landmarks: &[u64]) -> Self {
        let near = |point: u16| {
            let landmark = landmarks.get(usize::from(point / 3) % landmarks.len().max(1));
            landmark.map_or(point, |&at| (at + u64::from(point % 3)).saturating_sub(1) as u16)
        };
        Self { points: self.points.map(near), ..self }
    }

    /// Up to three ranges that cover `file`.
    pub(crate) fn ranges(self, file: &[u8]) -> impl Iterator<Item = Range<u64>> {
        let [a, b] = self.points(file).map(|point| point as u64);
        let ranges = [0..a.min(b), a.min(b)..a.max(b), a.max(b)..file.len() as u64];
        ranges.into_iter().filter(|range| !range.is_empty())
    }
}
