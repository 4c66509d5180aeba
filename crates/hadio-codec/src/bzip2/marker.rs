//! Finding the markers that start a block and end a stream.

use super::bits;

pub(super) const BLOCK: u64 = 0x3141_5926_5359;
pub(super) const END: u64 = 0x1772_4538_5090;
pub(super) const BITS: u64 = 48;

/// At any shift a marker fills the five bytes after its first, which hold four pairs of
/// neighbours. So looking at every fourth pair of the input misses no marker.
const STRIDE: usize = 4;

/// A bit for each pair of bytes that can be among those four.
static PAIRS: [u64; 1024] = {
    let mut pairs = [0; 1024];
    let mut case = 0;
    while case < 2 * 8 * STRIDE {
        let marker = [BLOCK, END][case % 2];
        let (shift, byte) = (case / 2 % 8, case / 16 + 1);
        let pair = ((marker << (16 - shift)) >> (48 - 8 * byte)) as u16;
        pairs[pair as usize / 64] |= 1 << (pair % 64);
        case += 1;
    }
    pairs
};

pub(super) fn is_marker(value: u64) -> bool {
    value == BLOCK || value == END
}

/// The first bit of the first marker that lies wholly in `bytes`, from bit `from` on.
pub(super) fn find(bytes: &[u8], from: u64) -> Option<u64> {
    let mut probe = (from / 8) as usize + STRIDE;
    while let Some(&[high, low]) = bytes.get(probe..probe + 2) {
        let pair = u16::from_be_bytes([high, low]);
        if PAIRS[usize::from(pair / 64)] & (1 << (pair % 64)) != 0 {
            let mut starts = from.max(8 * (probe - STRIDE) as u64)..8 * probe as u64;
            let fits = |at: u64| at + BITS <= 8 * bytes.len() as u64;
            if let Some(at) = starts.find(|&at| fits(at) && is_marker(bits::read(bytes, at, BITS)))
            {
                return Some(at);
            }
        }
        probe += STRIDE;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_marker_at_every_bit_and_only_when_whole() {
        for marker in [BLOCK, END] {
            for at in 0..100 {
                let mut writer = bits::BitWriter::default();
                writer.copy(&[0xff; 16], 0..at);
                writer.push(marker, BITS);
                writer.pad();
                let bytes = writer.bytes;
                for from in 0..=at {
                    assert_eq!(find(&bytes, from), Some(at));
                }
                assert_eq!(find(&bytes, at + 1), None);
                assert_eq!(find(&bytes[..bytes.len() - 1], 0), None);
            }
        }
    }
}
