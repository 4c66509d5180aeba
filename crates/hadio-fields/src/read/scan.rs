//! Searching a record 64 bytes at a time.
//!
//! Whatever is generic over `Simd` must be inlined into the `dispatch!` that calls it, or it loses
//! the instruction set. That rules out closures and iterator adapters round these calls.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

pub(super) const BLOCK: usize = 64;

/// A record that can be loaded in blocks from any offset.
#[derive(Clone, Copy)]
pub(super) struct Text<'a, S> {
    pub(super) bytes: &'a [u8],
    /// The record, or a longer copy of one that is shorter than a block.
    padded: &'a [u8],
    pub(super) simd: S,
}

/// Up to 64 bytes of a record. Bit 0 of a mask is the first of them.
#[derive(Clone, Copy)]
pub(super) struct Block<S: Simd> {
    lanes: u8x64<S>,
    /// How many lanes come before the block, since the last load overlaps the one before it.
    overlap: u32,
    /// The bits that stand for bytes of the record.
    pub(super) within: u64,
    simd: S,
}

impl<'a, S: Simd> Text<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, bytes: &'a [u8], room: &'a mut Option<[u8; BLOCK]>) -> Self {
        if bytes.len() >= BLOCK {
            return Text { bytes, padded: bytes, simd };
        }
        let padded = room.insert([0; BLOCK]);
        padded[..bytes.len()].copy_from_slice(bytes);
        Text { bytes, padded, simd }
    }

    /// The block that starts at `at`, which must be within the record.
    #[inline(always)]
    pub(super) fn block(self, at: usize) -> Block<S> {
        let from = at.min(self.padded.len() - BLOCK);
        Block {
            lanes: u8x64::from_slice(self.simd, &self.padded[from..from + BLOCK]),
            overlap: (at - from) as u32,
            within: u64::MAX >> BLOCK.saturating_sub(self.bytes.len() - at),
            simd: self.simd,
        }
    }

    /// The offset of the first of `wanted` from `at` on, or else the record's length.
    #[inline(always)]
    pub(super) fn find<const N: usize>(self, mut at: usize, wanted: [u8; N]) -> usize {
        while at < self.bytes.len() {
            let block = self.block(at);
            let mut found = 0;
            for byte in wanted {
                found |= block.equal(byte);
            }
            if found != 0 {
                return at + found.trailing_zeros() as usize;
            }
            at += BLOCK;
        }
        self.bytes.len()
    }

    /// The offset of the first quote from `at` on that no backslash escapes, or else the record's
    /// length; and whether there was a backslash on the way.
    #[inline(always)]
    pub(super) fn closing_quote(self, mut at: usize) -> (usize, bool) {
        let mut has_escapes = false;
        loop {
            at = self.find(at, [b'"', b'\\']);
            if self.bytes.get(at) != Some(&b'\\') {
                return (at, has_escapes);
            }
            has_escapes = true;
            at += 2;
        }
    }

    #[inline(always)]
    pub(super) fn skip_blanks(self, mut at: usize) -> usize {
        while let Some(b' ' | b'\t') = self.bytes.get(at) {
            at += 1;
        }
        at
    }
}

impl<S: Simd> Block<S> {
    #[inline(always)]
    pub(super) fn equal(self, byte: u8) -> u64 {
        let found = self.lanes.simd_eq(u8x64::splat(self.simd, byte));
        (found.to_bitmask() >> self.overlap) & self.within
    }

    #[inline(always)]
    pub(super) fn below(self, byte: u8) -> u64 {
        let found = self.lanes.simd_lt(u8x64::splat(self.simd, byte));
        (found.to_bitmask() >> self.overlap) & self.within
    }
}

/// The bits from each opening quote up to, but without, its closing one.
#[inline(always)]
pub(super) fn between(mut quotes: u64, starts_inside: bool) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        quotes ^= quotes << shift;
    }
    if starts_inside { !quotes } else { quotes }
}

/// The index of set bit number `rank`, from 0. There must be one.
#[inline(always)]
pub(super) fn nth_set_bit<S: Simd>(simd: S, bits: u64, rank: usize) -> usize {
    let from_there = match simd.level() {
        // Some processors with only AVX2 take hundreds of cycles for this.
        #[cfg(target_arch = "x86_64")]
        fearless_simd::Level::Avx512(token) => deposit(token, 1 << (rank % 64), bits),
        _ => (0..rank).fold(bits, |bits, _| bits & bits.wrapping_sub(1)),
    };
    from_there.trailing_zeros() as usize
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn deposit(token: Avx512, bits: u64, places: u64) -> u64 {
        std::arch::x86_64::_pdep_u64(bits, places)
    }
);

#[inline(always)]
fn compresses_in_one_step<S: Simd>(simd: S) -> bool {
    match simd.level() {
        #[cfg(target_arch = "x86_64")]
        fearless_simd::Level::Avx512(_) => true,
        _ => false,
    }
}

/// The offsets of a record's separators or quotes, ascending.
#[derive(Debug, Clone, Default)]
pub(super) struct Marks {
    /// Junk lies past `len`.
    offsets: Vec<u32>,
    len: usize,
}

impl Marks {
    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(super) fn as_slice(&self) -> &[u32] {
        &self.offsets[..self.len]
    }

    /// Adds `base` plus the index of each set bit.
    #[inline(always)]
    pub(super) fn push<S: Simd>(&mut self, simd: S, base: usize, bits: u64) {
        let count = bits.count_ones() as usize;
        if compresses_in_one_step(simd)
            && count <= 16
            && let Some(room) = self.offsets.get_mut(self.len..self.len + 16)
        {
            let indices = u8x64::from_fn(simd, |index| index as u8);
            let first_16 = indices.compress(mask8x64::from_bitmask(simd, bits)).widen().0.widen().0;
            (first_16 + base as u32).store_slice(room);
            self.len += count;
        } else {
            self.push_in_batches::<8>(base, bits);
        }
    }

    /// The same without vectors. It writes `BATCH` at a time, needed or not, because a loop that
    /// ran once for each bit would be mispredicted in every block.
    #[inline(always)]
    pub(super) fn push_in_batches<const BATCH: usize>(&mut self, base: usize, mut bits: u64) {
        let mut at = self.len;
        self.len += bits.count_ones() as usize;
        loop {
            if self.offsets.len() < at + BATCH {
                self.grow();
            }
            for offset in &mut self.offsets[at..at + BATCH] {
                *offset = (base as u32).wrapping_add(bits.trailing_zeros());
                bits &= bits.wrapping_sub(1);
            }
            at += BATCH;
            if bits == 0 {
                return;
            }
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.offsets.resize(self.len + BLOCK, 0);
    }
}
