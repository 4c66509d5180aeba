//! Finding many records of a chunk in one go.
//!
//! A search that stops at each match mispredicts a branch each time, and those cost more than the
//! search. So a first pass only notes which 64-byte blocks have a match, with no branch on the data.
//!
//! Whatever is generic over `Simd` must be inlined into the `dispatch!` that calls it, or it loses
//! the instruction set. That rules out closures and iterator adapters round these calls.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::delimiter::{Span, line, settled};

const BLOCK: usize = 64;
/// The blocks of one first pass, which are still in the fastest cache for the second.
const STRIDE: usize = 256;
/// A line's edges are looked for this far from a match before a general search takes over.
const REACH: usize = 4 * BLOCK;
/// How much text shows which of a literal's bytes are rare.
const SAMPLE: usize = STRIDE * BLOCK;
const MOST_PAIRS: usize = 24;

/// A reusable list of the records of a chunk: all of them, or those in which some literal begins.
/// See [`Records::indexed`](crate::Records::indexed).
#[derive(Clone, Debug)]
pub struct Index {
    literal: Vec<u8>,
    /// The two offsets in the literal whose bytes the first pass tests.
    pair: [usize; 2],
    is_tuned: bool,
    level: Level,
    hits: Box<Hits>,
    pub(crate) spans: Vec<Span>,
}

/// Blocks with a match: where each starts, and a bit for each match in it.
#[derive(Clone, Debug)]
struct Hits {
    starts: [usize; STRIDE],
    masks: [u64; STRIDE],
}

/// What a first pass looks for.
#[derive(Clone, Copy)]
enum Wanted {
    Newlines,
    /// A byte, and another at some distance after it.
    Pair(u8, usize, u8),
}

impl Index {
    /// An index of the records in which `literal` begins, or of all records if it is empty.
    pub fn new(literal: &[u8]) -> Self {
        Self {
            literal: literal.into(),
            pair: [0, literal.len().saturating_sub(1)],
            is_tuned: literal.len() <= 2,
            level: Level::new(),
            hits: Box::new(Hits { starts: [0; STRIDE], masks: [0; STRIDE] }),
            spans: Vec::new(),
        }
    }

    /// Lists the wanted records of `text` from `from` on. Without `known` spans, they are lines.
    pub(crate) fn fill(&mut self, text: &[u8], from: usize, known: Option<&[Span]>) {
        self.spans.clear();
        let level = self.level;
        match known {
            Some(known) if self.literal.is_empty() => self.spans.extend_from_slice(known),
            None if self.literal.is_empty() => {
                dispatch!(level, simd => self.all_lines(simd, text, from))
            }
            _ => dispatch!(level, simd => self.matching(simd, text, from, known)),
        }
    }

    #[inline(always)]
    fn all_lines<S: Simd>(&mut self, simd: S, text: &[u8], mut start: usize) {
        let mut at = start;
        while at < text.len() {
            let stride_end = stride_end(text, at);
            let found = self.hits.find(simd, text, at..stride_end, Wanted::Newlines);
            for (&block, &(mut mask)) in self.hits.starts[..found].iter().zip(&self.hits.masks) {
                while mask != 0 {
                    let content_end = block + mask.trailing_zeros() as usize;
                    mask &= mask - 1;
                    // Otherwise it is the LF of a CRLF.
                    if content_end >= start {
                        let span = Span::of_line(text, start, content_end);
                        self.spans.push(span);
                        start = span.end;
                    }
                }
            }
            at = stride_end;
        }
        if start < text.len() {
            self.spans.push(Span::unterminated(text, start));
        }
    }

    #[inline(always)]
    fn matching<S: Simd>(&mut self, simd: S, text: &[u8], from: usize, mut known: Option<&[Span]>) {
        if !self.is_tuned && text.len() >= SAMPLE {
            self.tune(simd, text);
        }
        let (wanted, lead) = (self.wanted(self.pair), self.pair[0]);
        // Everything before this is in a record that has been listed or ruled out.
        let mut done = from;
        let mut at = from + lead;
        while at < text.len() {
            let stride_end = stride_end(text, at);
            let found = self.hits.find(simd, text, at..stride_end, wanted);
            for (&block, &(mut mask)) in self.hits.starts[..found].iter().zip(&self.hits.masks) {
                while mask != 0 {
                    let begins = block + mask.trailing_zeros() as usize - lead;
                    mask &= mask - 1;
                    if begins < done || !text[begins..].starts_with(&self.literal) {
                        continue;
                    }
                    let span = match &mut known {
                        None => line_round(simd, text, begins),
                        Some(known) => {
                            *known = &known
                                [known.iter().take_while(|span| span.end <= begins).count()..];
                            let Some(&span) = known.first().filter(|span| span.start <= begins)
                            else {
                                continue;
                            };
                            span
                        }
                    };
                    self.spans.push(span);
                    done = span.end;
                }
            }
            at = stride_end + (done + lead).saturating_sub(stride_end) / BLOCK * BLOCK;
        }
    }

    fn wanted(&self, [first, second]: [usize; 2]) -> Wanted {
        Wanted::Pair(self.literal[first], second - first, self.literal[second])
    }

    /// Picks the pair that matches least often in this data.
    #[inline(always)]
    fn tune<S: Simd>(&mut self, simd: S, text: &[u8]) {
        let last = self.literal.len() - 1;
        let mut fewest = usize::MAX;
        for inner in (0..last).step_by((2 * last).div_ceil(MOST_PAIRS)) {
            for pair in [[inner, last], [0, inner + 1]] {
                let found = self.hits.find(simd, text, 0..SAMPLE, self.wanted(pair));
                if found < fewest {
                    (fewest, self.pair) = (found, pair);
                }
            }
        }
        self.is_tuned = true;
    }
}

/// A short first stride puts the later ones' loads on cache lines.
#[inline(always)]
fn stride_end(text: &[u8], at: usize) -> usize {
    match (text.as_ptr().addr() + at) % BLOCK {
        0 => at + STRIDE * BLOCK,
        past => at + BLOCK - past,
    }
}

impl Hits {
    /// Looks through one stride of `text`, and says how many blocks have a match.
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        stride: Range<usize>,
        wanted: Wanted,
    ) -> usize {
        let mut at = stride.start;
        let distance = if let Wanted::Pair(_, distance, _) = wanted { distance } else { 0 };
        let (Some(here), Some(ahead)) = (text.get(at..), text.get(at + distance..)) else {
            return 0;
        };
        let (blocks, tail) = ahead[..ahead.len().min(stride.len())].as_chunks::<BLOCK>();
        let mut found = 0;
        for (here, ahead) in here.as_chunks::<BLOCK>().0.iter().zip(blocks) {
            found = self.note(found, at, wanted.in_block(simd, here, ahead));
            at += BLOCK;
        }
        if !tail.is_empty() {
            let mut padded = [[0; BLOCK]; 2];
            padded[0][..tail.len()].copy_from_slice(&text[at..at + tail.len()]);
            padded[1][..tail.len()].copy_from_slice(tail);
            found = self.note(
                found,
                at,
                wanted.in_block(simd, &padded[0], &padded[1]) & ((1 << tail.len()) - 1),
            );
        }
        found
    }

    /// Always writes, and keeps what it wrote only if there is a match.
    #[inline(always)]
    fn note(&mut self, found: usize, start: usize, mask: u64) -> usize {
        (self.starts[found % STRIDE], self.masks[found % STRIDE]) = (start, mask);
        found + usize::from(mask != 0)
    }
}

impl Wanted {
    #[inline(always)]
    fn in_block<S: Simd>(self, simd: S, here: &[u8], ahead: &[u8]) -> u64 {
        let lanes = u8x64::from_slice(simd, here);
        match self {
            Self::Newlines => {
                lanes.simd_eq(u8x64::splat(simd, b'\n')) | lanes.simd_eq(u8x64::splat(simd, b'\r'))
            }
            Self::Pair(first, _, second) => {
                lanes.simd_eq(u8x64::splat(simd, first))
                    & u8x64::from_slice(simd, ahead).simd_eq(u8x64::splat(simd, second))
            }
        }
        .to_bitmask()
    }
}

/// The line that holds byte `at`.
#[inline(always)]
fn line_round<S: Simd>(simd: S, text: &[u8], at: usize) -> Span {
    // The LF of a CRLF lies in the line that the CR ends.
    let at = settled(&text[..at], text[at] == b'\n').len();
    let (before, after) = text.split_at(at);
    let near = match before.last_chunk::<REACH>() {
        Some(window) => {
            let [low, high] = newlines(simd, window);
            (high.leading_zeros() + if high == 0 { low.leading_zeros() } else { 0 }) as usize
        }
        None => REACH,
    };
    let start = if near < REACH {
        at - near
    } else {
        memchr::memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1)
    };
    if let Some(window) = after.first_chunk::<REACH>() {
        let [low, high] = newlines(simd, window);
        let near =
            (low.trailing_zeros() + if low == 0 { high.trailing_zeros() } else { 0 }) as usize;
        if near < REACH {
            return Span::of_line(text, start, at + near);
        }
    }
    line(text, start, at).unwrap_or(Span::unterminated(text, start))
}

#[inline(always)]
fn newlines<S: Simd>(simd: S, window: &[u8; REACH]) -> [u128; 2] {
    let mut halves = [0; 2];
    for (index, block) in window.as_chunks::<BLOCK>().0.iter().enumerate() {
        halves[index / 2] |=
            u128::from(Wanted::Newlines.in_block(simd, block, block)) << (index % 2 * BLOCK);
    }
    halves
}
