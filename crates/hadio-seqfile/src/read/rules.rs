use std::io;

use crate::error::corrupt;
use crate::{Error, Header, WritableKind};

/// The default for [`Reader::with_max_record_len`](crate::Reader::with_max_record_len).
pub const DEFAULT_MAX_RECORD_LEN: usize = 256 << 20;

/// What a block may hold besides one record of the largest size.
const BLOCK_ALLOWANCE: usize = 128 << 20;

/// What the records of one file must satisfy.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    key_kind: WritableKind,
    value_kind: WritableKind,
    pub(super) max_record_len: usize,
}

impl Rules {
    pub(super) fn new(header: &Header) -> Self {
        let (key_kind, value_kind) = (header.key_kind(), header.value_kind());
        Self { key_kind, value_kind, max_record_len: DEFAULT_MAX_RECORD_LEN }
    }

    pub(super) fn max_block_len(&self) -> usize {
        self.max_record_len + BLOCK_ALLOWANCE
    }

    #[inline]
    pub(super) fn check(&self, key: &[u8], value: &[u8], offset: u64) -> io::Result<()> {
        if key.len() + value.len() > self.max_record_len {
            Err(self.record_too_large(offset))
        } else if !self.key_kind.accepts(key) {
            Err(corrupt(offset, offset, "a key's length doesn't fit its class"))
        } else if !self.value_kind.accepts(value) {
            Err(corrupt(offset, offset, "a value's length doesn't fit its class"))
        } else {
            Ok(())
        }
    }

    #[cold]
    pub(super) fn record_too_large(&self, offset: u64) -> io::Error {
        Error::RecordTooLarge { offset, limit: self.max_record_len }.into()
    }

    #[cold]
    pub(super) fn block_too_large(&self, offset: u64) -> io::Error {
        Error::BlockTooLarge { offset, limit: self.max_block_len() }.into()
    }
}
