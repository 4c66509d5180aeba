//! Cutting the sections that a range owns into stored records or blocks.
//!
//! ```text
//! record = [sync], i32 key length + stored value length, i32 key length, key, stored value
//! ```

use std::io::{self, Read};
use std::ops::Range;

use super::StoredBlock;
use super::rules::Rules;
use super::window::Window;
use crate::error::corrupt;
use crate::header::SYNC_ESCAPE;
use crate::{Header, vint};

/// How far to look for signs of damage before taking an excessive length at its word.
const PROBE_LEN: usize = 1 << 20;

/// A record as it is in the file.
pub(super) struct StoredRecord<'a> {
    pub(super) offset: u64,
    pub(super) key: &'a [u8],
    pub(super) value: &'a [u8],
}

pub(super) struct Scanner<R> {
    window: Window<R>,
    end: u64,
    done: bool,
}

impl<R: Read> Scanner<R> {
    /// Moves from `range.start`, where `src` stands, to the first section that the range owns.
    pub(super) fn new(header: &Header, src: R, range: Range<u64>) -> io::Result<Self> {
        let mut window = Window::new(src, range.start, &header.sync());
        let owns_any = if range.contains(&header.data_start) {
            window.skip_to(header.data_start)?;
            true
        } else {
            range.start > header.data_start && window.find_sync(range.end)?
        };
        Ok(Self { window, end: range.end, done: !owns_any })
    }

    pub(super) fn offset(&self) -> u64 {
        self.window.offset()
    }

    #[inline]
    pub(super) fn next_record(&mut self, rules: &Rules) -> io::Result<Option<StoredRecord<'_>>> {
        while !self.done {
            let head = self.window.peek(SYNC_ESCAPE.len())?;
            if head.is_empty() || head.starts_with(&SYNC_ESCAPE) {
                self.enter_section()?;
                continue;
            }
            let offset = self.window.offset();
            let lengths = self.window.take(8, offset)?;
            let length = |at: usize| i32::from_be_bytes(std::array::from_fn(|i| lengths[at + i]));
            let (len, key_len) = (length(0), length(4));
            if !(0..=len).contains(&key_len) {
                return Err(corrupt(offset, offset, "a record's lengths are invalid"));
            }
            if len as usize > stored_limit(rules.max_record_len) {
                self.window.take(PROBE_LEN.min(len as usize), offset)?;
                return Err(rules.record_too_large(offset));
            }
            let (key, value) = self.window.take(len as usize, offset)?.split_at(key_len as usize);
            return Ok(Some(StoredRecord { offset, key, value }));
        }
        Ok(None)
    }

    pub(super) fn next_block(
        &mut self,
        rules: &Rules,
        block: &mut StoredBlock,
    ) -> io::Result<bool> {
        let offset = self.window.offset();
        if !self.done {
            self.enter_section()?;
        }
        if self.done {
            return Ok(false);
        }
        (block.offset, block.records) = (offset, self.block_number(offset)?);
        let mut allowed = stored_limit(rules.max_block_len());
        for stream in &mut block.streams {
            let len = self.block_number(offset)?;
            if len > allowed {
                self.window.take(PROBE_LEN.min(len), offset)?;
                return Err(rules.block_too_large(offset));
            }
            allowed -= len;
            self.window.take(len, offset)?.clone_into(stream);
        }
        Ok(true)
    }

    /// Passes a sync point, and stops if the section after it is another range's or absent.
    fn enter_section(&mut self) -> io::Result<()> {
        if self.window.peek(1)?.is_empty() {
            self.done = true;
        } else {
            self.done = self.window.offset() >= self.end;
            // Checked even if it isn't ours: its owner can't find it if it is damaged.
            self.window.take_sync()?;
        }
        Ok(())
    }

    fn block_number(&mut self, block: u64) -> io::Result<usize> {
        let offset = self.window.offset();
        let len = self.window.peek(1)?.first().map_or(1, |&first| vint::encoded_len(first));
        let number = vint::read_len(self.window.take(len, block)?).map(|(number, _)| number);
        number.ok_or_else(|| corrupt(offset, block, "a block's count or length is invalid"))
    }
}

/// Incompressible data grows under any codec, and most under Snappy.
fn stored_limit(decoded_limit: usize) -> usize {
    decoded_limit + decoded_limit / 6 + 1024
}
