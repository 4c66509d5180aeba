//! A greedy LZO1X compressor, which favours speed as `lzop` does by default.
//!
//! ```text
//! near match  LLLdddss dddddddd            3 to 8 bytes, up to 2 KiB back
//! mid match   001LLLLL ddddddss dddddddd   up to 16 KiB back
//! far match   0001dLLL ddddddss dddddddd   less than 48 KiB back
//! literals    0000LLLL bytes               4 or more; 1 to 3 are counted in the `ss` before them
//! ```
//!
//! A length too large for its `L` bits leaves them zero and goes on in the next bytes.

pub(super) const NEAR: usize = 2 << 10;
pub(super) const MID: usize = 16 << 10;
const FAR: usize = (48 << 10) - 1;
const END: [u8; 3] = [0x11, 0, 0];

const TABLE_BITS: u32 = 13;
const TABLE_LEN: usize = 1 << TABLE_BITS;
/// Hashing more bytes than the shortest match gives fewer and longer matches.
const HASHED_BYTES: u32 = 6;
const MIN_MATCH: usize = 4;
/// A short run of literals is copied as this many bytes, which needs no call.
const WIDE_COPY: usize = 32;

/// The room that [`Matcher::compress`] needs for `len` bytes.
pub(super) fn room_for(len: usize) -> usize {
    len + len / 16 + 2 * WIDE_COPY
}

/// The low 16 bits of the position at which each hash was last seen.
pub(super) struct Matcher([u16; TABLE_LEN]);

impl Matcher {
    pub(super) fn new() -> Self {
        Self([0; TABLE_LEN])
    }

    /// Compresses `text` over the start of `out`. Earlier texts have no effect on the result.
    pub(super) fn compress(&mut self, text: &[u8], out: &mut [u8]) -> usize {
        // A short text uses, and so must clear, only part of the table.
        let mask = text.len().min(TABLE_LEN).next_power_of_two() - 1;
        self.0[..=mask].fill(0);
        let mut out = Instructions { out, len: 0 };
        let (mut written, mut at) = (0, 1);
        while let Some(word) = word_at(text, at) {
            let last_seen = std::mem::replace(&mut self.0[hash(word) & mask], at as u16);
            let distance = usize::from((at as u16).wrapping_sub(last_seen));
            let is_match = word_at(text, at - distance).is_some_and(|it| it as u32 == word as u32);
            if !is_match || !(1..=FAR).contains(&distance) {
                // The longer nothing has matched, the faster we pass over the text.
                at += 1 + (at - written) / 32;
                continue;
            }
            let mut end = at + MIN_MATCH;
            end += common_len(&text[end - distance..], &text[end..]);
            while at > written.max(distance) && text[at - 1] == text[at - 1 - distance] {
                at -= 1;
            }
            out.literals(&text[written..], at - written);
            out.copy(distance, end - at);
            (written, at) = (end, end);
        }
        out.literals(&text[written..], text.len() - written);
        out.put(END);
        out.len
    }
}

#[inline]
fn word_at(text: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*text.get(at..)?.first_chunk()?))
}

#[inline]
fn hash(word: u64) -> usize {
    let hashed = word << (64 - 8 * HASHED_BYTES);
    (hashed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - TABLE_BITS)) as usize
}

#[inline]
fn common_len(a: &[u8], b: &[u8]) -> usize {
    let mut len = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        match u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b) {
            0 => len += 8,
            difference => return len + difference.trailing_zeros() as usize / 8,
        }
    }
    len + a[len..].iter().zip(&b[len..]).take_while(|(a, b)| a == b).count()
}

struct Instructions<'a> {
    out: &'a mut [u8],
    len: usize,
}

impl Instructions<'_> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.out[self.len..][..N].copy_from_slice(&bytes);
        self.len += N;
    }

    /// `marker` with `count` in its low bits, which hold up to `most`.
    #[inline(always)]
    fn counted(&mut self, marker: u8, count: usize, most: usize) {
        if count <= most {
            return self.put([marker | count as u8]);
        }
        self.put([marker]);
        let mut rest = count - most;
        while rest > 255 {
            self.put([0]);
            rest -= 255;
        }
        self.put([rest as u8]);
    }

    /// The first `count` bytes of `text`.
    #[inline(always)]
    fn literals(&mut self, text: &[u8], count: usize) {
        match count {
            0 => return,
            // The first instruction has a form of its own.
            1..=238 if self.len == 0 => self.put([17 + count as u8]),
            1..=3 => self.out[self.len - 2] |= count as u8,
            _ => self.counted(0, count - 3, 15),
        }
        let out = &mut self.out[self.len..];
        match text.first_chunk::<WIDE_COPY>() {
            Some(wide) if count <= WIDE_COPY => out[..WIDE_COPY].copy_from_slice(wide),
            _ => out[..count].copy_from_slice(&text[..count]),
        }
        self.len += count;
    }

    #[inline(always)]
    fn copy(&mut self, distance: usize, len: usize) {
        if len <= 8 && distance <= NEAR {
            let back = distance - 1;
            return self.put([((len - 1) << 5 | (back & 7) << 2) as u8, (back >> 3) as u8]);
        }
        let (marker, most, back) = match distance {
            ..=MID => (0x20, 31, distance - 1),
            _ => (0x10 | ((distance - MID) >> 11) as u8 & 8, 7, distance - MID),
        };
        self.counted(marker, len - 2, most);
        self.put(((back << 2) as u16).to_le_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chunked::Algorithm;
    use crate::lzo::Lzo;

    #[track_caller]
    fn check(matcher: &mut Matcher, text: &[u8]) -> usize {
        let [stored, afresh] = [matcher, &mut Matcher::new()].map(|matcher| {
            let mut out = vec![0xff; room_for(text.len())];
            let len = matcher.compress(text, &mut out);
            out[..len].to_vec()
        });
        assert!(stored == afresh && stored.len() <= text.len() + Lzo::overhead(text.len()));
        let mut found = vec![0; text.len()];
        assert_eq!(Lzo::decompress(&stored, &mut found).ok(), Some(text.len()));
        assert!(found == text);
        assert_eq!(lzokay::decompress::decompress(&stored, &mut found).ok(), Some(text.len()));
        assert!(found == text);
        stored.len()
    }

    fn noise(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
        (0..len).map(|_| rng.u8(..)).collect()
    }

    #[test]
    fn every_length_of_literals_and_of_a_run() {
        let (mut matcher, mut rng) = (Matcher::new(), fastrand::Rng::with_seed(1));
        for len in 0..600 {
            let (literals, run) = (noise(&mut rng, len), vec![0; len]);
            check(&mut matcher, &literals);
            assert!(check(&mut matcher, &run) < 16);
            check(&mut matcher, &[&literals[..], &run, &literals].concat());
            check(&mut matcher, &[run, literals].concat());
        }
    }

    #[test]
    fn matches_at_the_edges_of_each_reach() {
        let (mut matcher, mut rng) = (Matcher::new(), fastrand::Rng::with_seed(2));
        for edge in [NEAR, MID, 2 * MID, FAR, 1 << 16] {
            for len in [6, 8, 9, 10, 33, 34, 264, 265, 288, 289] {
                let phrase = noise(&mut rng, len);
                for distance in edge - 1..=edge + 1 {
                    let mut text = [&[1], &phrase[..], &vec![0; distance - len]].concat();
                    let without = check(&mut matcher, &text);
                    text.extend(phrase.iter().chain(b"the end"));
                    let is_matched = check(&mut matcher, &text) < without + len + 7;
                    assert_eq!(is_matched, distance <= FAR, "{len} at {distance}");
                }
            }
        }
    }

    #[test]
    fn random_mixes_of_literals_and_copies() {
        let (mut matcher, mut rng) = (Matcher::new(), fastrand::Rng::with_seed(3));
        for round in 0..200 {
            let (mut text, len) = (vec![0], rng.usize(..2 << (round % 18)));
            while text.len() < len {
                let [literals, copied] = [(); 2].map(|()| rng.usize(..512) >> rng.u8(..9));
                text.extend(noise(&mut rng, literals));
                let distance = 1 + (rng.usize(..text.len()) >> rng.u8(..8));
                (0..copied).for_each(|_| text.push(text[text.len() - distance]));
            }
            check(&mut matcher, &text);
        }
    }
}
