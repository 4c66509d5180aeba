//! Bytes as a string of bits, most significant first.

use std::ops::Range;

/// The `count` bits (1 to 56) from bit `at`. Those past the end are zero.
pub(super) fn read(bytes: &[u8], at: u64, count: u64) -> u64 {
    let rest = bytes.get((at / 8) as usize..).unwrap_or_default();
    let mut word = [0; 8];
    let len = rest.len().min(8);
    word[..len].copy_from_slice(&rest[..len]);
    (u64::from_be_bytes(word) << (at % 8)) >> (64 - count)
}

#[derive(Debug, Default)]
pub(super) struct BitWriter {
    /// The whole bytes so far.
    pub(super) bytes: Vec<u8>,
    /// Its low `pending_len` bits come after those.
    pending: u64,
    pending_len: u64,
}

impl BitWriter {
    /// Appends the `count` bits (up to 56) of `value`.
    pub(super) fn push(&mut self, value: u64, count: u64) {
        self.pending = (self.pending << count) | value;
        self.pending_len += count;
        while self.pending_len >= 8 {
            self.pending_len -= 8;
            self.bytes.push((self.pending >> self.pending_len) as u8);
        }
    }

    pub(super) fn copy(&mut self, from: &[u8], bits: Range<u64>) {
        let mut at = bits.start;
        while at < bits.end {
            if self.pending_len == 0 && bits.end - at >= 16 {
                // Each byte comes from two, so the last whole one is left to the slow way.
                let len = ((bits.end - at) / 8 - 1) as usize;
                let (source, shift) = (&from[(at / 8) as usize..][..=len], 8 - at % 8);
                let pairs = source.iter().zip(&source[1..]);
                self.bytes.extend(
                    pairs.map(|(&high, &low)| (u16::from_be_bytes([high, low]) >> shift) as u8),
                );
                at += 8 * len as u64;
            }
            let count = (8 - self.pending_len).min(bits.end - at);
            self.push(read(from, at, count), count);
            at += count;
        }
    }

    /// Fills the last byte with zeros, and says how many that took.
    pub(super) fn pad(&mut self) -> u64 {
        let padding = (8 - self.pending_len) % 8;
        self.push(0, padding);
        padding
    }
}
