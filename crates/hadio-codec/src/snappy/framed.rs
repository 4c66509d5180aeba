//! Snappy's own framing format: chunks of a type byte, a 24-bit length and a body.

use std::io;

use super::Snappy;
use crate::Cause;
use crate::chunked::{Algorithm, Framing, copy};
use crate::input::Input;

pub(super) const MAGIC: &[u8] = b"\xff\x06\x00\x00sNaPpY";
const MAX_TEXT_LEN: usize = 64 << 10;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Frames {
    compressed: bool,
    checksum: u32,
}

impl Framing for Frames {
    fn next_chunk(&mut self, input: &mut Input<'_>) -> io::Result<Option<usize>> {
        loop {
            input.mark_intact();
            let Some(&kind) = input.peek()?.first() else {
                return Ok(None);
            };
            if kind == MAGIC[0] || input.offset() == 0 {
                input.expect(MAGIC, "framed Snappy")?;
                continue;
            }
            let len = (input.u32_le()? >> 8) as usize;
            match kind {
                0 | 1 if len >= 4 => {
                    self.compressed = kind == 0;
                    self.checksum = input.u32_le()?;
                    return Ok(Some(len - 4));
                }
                0x80.. => input.skip(len)?,
                _ => return Err(input.damage(Cause::corrupt("invalid chunk header"))),
            }
        }
    }

    fn room(&self, stored: &[u8]) -> Result<usize, Cause> {
        if self.compressed { Snappy::room(stored, MAX_TEXT_LEN) } else { Ok(stored.len()) }
    }

    fn decode(&mut self, stored: &[u8], out: &mut [u8]) -> Result<usize, Cause> {
        let len =
            if self.compressed { Snappy::decompress(stored, out)? } else { copy(stored, out) };
        let masked = crc32c::crc32c(&out[..len]).rotate_right(15).wrapping_add(0xa282_ead8);
        Cause::unless_equal(self.checksum, masked)?;
        Ok(len)
    }
}
