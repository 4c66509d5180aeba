//! Deflating a very short text, for which setting the library up would be most of the work. A
//! SequenceFile of the RECORD layout has a stream for each value.

/// From about here on, a Huffman code of its own can pay for a text.
pub(super) const MAX_LEN: usize = 64;

/// Whether some four bytes come twice, so that a real compressor may gain something.
pub(super) fn repeats(text: &[u8]) -> bool {
    let mut seen = [None; 128];
    text.array_windows().any(|&bytes| {
        let word = u32::from_le_bytes(bytes);
        seen[(word.wrapping_mul(0x9e37_79b1) >> 25) as usize].replace(word) == Some(word)
    })
}

/// Writes a final block of literals in deflate's fixed code over the start of `out`.
pub(super) fn literal_block(text: &[u8], out: &mut [u8]) -> usize {
    const FINAL_AND_FIXED: (u16, u32) = (0b110, 3);
    const END_OF_BLOCK: (u16, u32) = (0, 7);
    let literals = text.iter().map(|&byte| match u16::from(byte) {
        low @ ..144 => (0x30 + low, 8),
        high => (0x100 + high, 9),
    });
    let (mut bits, mut held, mut len) = (0_u32, 0, 0);
    for (code, width) in [FINAL_AND_FIXED].into_iter().chain(literals).chain([END_OF_BLOCK]) {
        // A code starts with its highest bit, and a byte with its lowest.
        bits |= u32::from(code.reverse_bits() >> (16 - width)) << held;
        held += width;
        while held >= 8 {
            out[len] = bits as u8;
            (bits, held, len) = (bits >> 8, held - 8, len + 1);
        }
    }
    out[len] = bits as u8;
    len + usize::from(held > 0)
}
