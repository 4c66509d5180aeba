//! The frames of the `lz4` command, current and legacy, which may follow each other.
//!
//! `lz4_flex` reads these too, but from a source that it owns, and without saying where damage is.

use std::hash::Hasher;
use std::io;

use twox_hash::XxHash32;

use super::{Lz4, invalid};
use crate::Cause;
use crate::chunked::{Algorithm, Framing, copy};
use crate::head::is_skippable_frame;
use crate::input::Input;

pub(super) const MAGIC: u32 = 0x184d_2204;
pub(super) const LEGACY_MAGIC: u32 = 0x184c_2102;
const LEGACY_BLOCK_LEN: usize = 8 << 20;
const HISTORY_LEN: usize = 64 << 10;

const DICTIONARY: u8 = 0x01;
const CONTENT_CHECKSUM: u8 = 0x04;
const CONTENT_SIZE: u8 = 0x08;
const BLOCK_CHECKSUM: u8 = 0x10;
const INDEPENDENT: u8 = 0x20;
const STORED_RAW: u32 = 1 << 31;

#[derive(Clone, Default, PartialEq)]
pub(super) enum Frames {
    #[default]
    Between,
    Legacy,
    Current(Frame),
}

#[derive(Clone, PartialEq)]
pub(super) struct Frame {
    flags: u8,
    max_block_len: usize,
    stated_len: Option<u64>,
    len: u64,
    content: XxHash32,
    /// The end of the text so far, if blocks may refer to it.
    history: Vec<u8>,
    block_is_raw: bool,
}

impl Framing for Frames {
    fn next_chunk(&mut self, input: &mut Input<'_>) -> io::Result<Option<usize>> {
        loop {
            if let Self::Current(frame) = self {
                match frame.next_block(input)? {
                    Some(len) => return Ok(Some(len)),
                    None => *self = Self::Between,
                }
            }
            input.mark_intact();
            if input.at_end()? {
                return Ok(None);
            }
            match input.u32_le()? {
                MAGIC => *self = Self::Current(Frame::read_header(input)?),
                LEGACY_MAGIC => *self = Self::Legacy,
                magic if is_skippable_frame(magic) => {
                    let len = input.u32_le()?;
                    input.skip(len as usize)?;
                }
                // A legacy frame has no end marker: it runs until a number too large for a block.
                len if *self == Self::Legacy
                    && len as usize <= LEGACY_BLOCK_LEN + Lz4::overhead(LEGACY_BLOCK_LEN) =>
                {
                    return Ok(Some(len as usize));
                }
                _ => return Err(input.no_stream("LZ4 frame")),
            }
        }
    }

    fn room(&self, stored: &[u8]) -> Result<usize, Cause> {
        match self {
            Self::Current(frame) if frame.block_is_raw => Ok(stored.len()),
            Self::Current(frame) => Lz4::room(stored, frame.max_block_len),
            _ => Lz4::room(stored, LEGACY_BLOCK_LEN),
        }
    }

    fn decode(&mut self, stored: &[u8], out: &mut [u8]) -> Result<usize, Cause> {
        match self {
            Self::Current(frame) => frame.decode(stored, out),
            _ => Lz4::decompress(stored, out),
        }
    }
}

impl Frame {
    fn read_header(input: &mut Input<'_>) -> io::Result<Self> {
        let descriptor @ [flags, sizes] = input.array()?;
        if flags & 0xc2 != 0x40 || sizes & 0xcf != 0x40 {
            return Err(input.damage(Cause::corrupt("invalid LZ4 frame header")));
        }
        if flags & DICTIONARY != 0 {
            return Err(input.damage(Cause::Unsupported("a preset dictionary")));
        }
        let mut hash = XxHash32::with_seed(0);
        hash.write(&descriptor);
        let stated_len = (flags & CONTENT_SIZE != 0).then(|| input.array::<8>()).transpose()?;
        if let Some(bytes) = &stated_len {
            hash.write(bytes);
        }
        let [checksum] = input.array()?;
        input.check(checksum, (hash.finish_32() >> 8) as u8)?;
        Ok(Self {
            flags,
            max_block_len: 1 << (8 + 2 * (sizes >> 4)),
            stated_len: stated_len.map(u64::from_le_bytes),
            len: 0,
            content: XxHash32::with_seed(0),
            history: Vec::new(),
            block_is_raw: false,
        })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// The stored length of the next block with its checksum, or `None` after a sound trailer.
    fn next_block(&mut self, input: &mut Input<'_>) -> io::Result<Option<usize>> {
        let header = input.u32_le()?;
        if header == 0 {
            if self.has(CONTENT_CHECKSUM) {
                let checksum = input.u32_le()?;
                input.check(checksum, self.content.finish_32())?;
            }
            input.check(self.stated_len.unwrap_or(self.len), self.len)?;
            return Ok(None);
        }
        self.block_is_raw = header & STORED_RAW != 0;
        let len = (header & !STORED_RAW) as usize;
        if len > self.max_block_len {
            return Err(input.damage(Cause::corrupt("a block is larger than its frame allows")));
        }
        Ok(Some(len + if self.has(BLOCK_CHECKSUM) { 4 } else { 0 }))
    }

    fn decode(&mut self, mut stored: &[u8], out: &mut [u8]) -> Result<usize, Cause> {
        if self.has(BLOCK_CHECKSUM)
            && let Some((block, checksum)) = stored.split_last_chunk()
        {
            Cause::unless_equal(u32::from_le_bytes(*checksum), XxHash32::oneshot(0, block))?;
            stored = block;
        }
        let len = if self.block_is_raw {
            copy(stored, out)
        } else if self.history.is_empty() {
            Lz4::decompress(stored, out)?
        } else {
            lz4_flex::block::decompress_into_with_dict(stored, out, &self.history)
                .map_err(invalid)?
        };
        self.len += len as u64;
        if self.has(CONTENT_CHECKSUM) {
            self.content.write(&out[..len]);
        }
        if !self.has(INDEPENDENT) {
            if self.history.len() > 2 * HISTORY_LEN {
                self.history.drain(..self.history.len() - HISTORY_LEN);
            }
            self.history.extend_from_slice(&out[len.saturating_sub(HISTORY_LEN)..len]);
        }
        Ok(len)
    }
}
