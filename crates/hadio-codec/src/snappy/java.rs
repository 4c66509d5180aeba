//! The stream of snappy-java: a header, then chunks of a length and a body, with no checksum.

use std::io;

use super::Snappy;
use crate::Cause;
use crate::chunked::{Algorithm, Framing};
use crate::input::Input;

pub(super) const MAGIC: &[u8] = b"\x82SNAPPY\0";
const VERSIONS_LEN: usize = 8;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Stream;

impl Framing for Stream {
    fn next_chunk(&mut self, input: &mut Input<'_>) -> io::Result<Option<usize>> {
        loop {
            input.mark_intact();
            let Some(&first) = input.peek()?.first() else {
                return Ok(None);
            };
            // As a length the magic would be negative, which is how joined streams are told apart.
            if first != MAGIC[0] && input.offset() > 0 {
                return Ok(Some(input.u32_be()? as usize));
            }
            input.expect(MAGIC, "snappy-java")?;
            input.skip(VERSIONS_LEN)?;
        }
    }

    fn room(&self, stored: &[u8]) -> Result<usize, Cause> {
        Snappy::room(stored, usize::MAX)
    }

    fn decode(&mut self, stored: &[u8], out: &mut [u8]) -> Result<usize, Cause> {
        Snappy::decompress(stored, out)
    }
}
