//! The `LZ4Block` stream of lz4-java, in which Spark writes its own logs.
//!
//! Each block has the magic, a method byte, and its stored length, decoded length and checksum.
//! An empty block ends the stream.

use std::io;

use twox_hash::XxHash32;

use super::Lz4;
use crate::Cause;
use crate::chunked::{Algorithm, Framing, copy};
use crate::input::Input;

pub(super) const MAGIC: &[u8] = b"LZ4Block";
pub(super) const HEADER_LEN: usize = MAGIC.len() + 13;
const RAW: u8 = 0x10;
const COMPRESSED: u8 = 0x20;
const SEED: u32 = 0x9747_b28c;
/// lz4-java drops the top four bits of the hash.
const CHECKSUM_MASK: u32 = 0x0fff_ffff;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Stream {
    compressed: bool,
    /// Of the latest block, so zero between streams.
    text_len: usize,
    checksum: u32,
}

impl Framing for Stream {
    fn next_chunk(&mut self, input: &mut Input<'_>) -> io::Result<Option<usize>> {
        loop {
            input.mark_intact();
            if self.text_len == 0 && input.at_end()? {
                return Ok(None);
            }
            input.expect(MAGIC, "LZ4Block")?;
            let [token] = input.array()?;
            let stored_len = input.u32_le()? as usize;
            self.text_len = input.u32_le()? as usize;
            self.checksum = input.u32_le()?;
            self.compressed = token & 0xf0 == COMPRESSED;
            let sound = match token & 0xf0 {
                RAW => stored_len == self.text_len,
                COMPRESSED => (stored_len == 0) == (self.text_len == 0),
                _ => false,
            };
            if !sound || self.text_len > 1 << (10 + (token & 0x0f)) {
                return Err(input.damage(Cause::corrupt("invalid LZ4Block header")));
            }
            if self.text_len > 0 {
                return Ok(Some(stored_len));
            }
            input.check(self.checksum, 0)?;
        }
    }

    fn room(&self, stored: &[u8]) -> Result<usize, Cause> {
        Lz4::room(stored, self.text_len)
    }

    fn decode(&mut self, stored: &[u8], out: &mut [u8]) -> Result<usize, Cause> {
        let len = if self.compressed {
            Lz4::decompress_exactly(stored, out, self.text_len)?
        } else {
            copy(stored, out)
        };
        Cause::unless_equal(self.checksum, XxHash32::oneshot(SEED, &out[..len]) & CHECKSUM_MASK)?;
        Ok(len)
    }
}
