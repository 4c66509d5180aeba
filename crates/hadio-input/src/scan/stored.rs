use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use hadio_fs::{FileStatus, FileSystem, Kind};

use crate::Workers;

/// What is asked for beyond a split at first, since its last record usually ends soon.
const OVERRUN: u64 = 64 << 10;

/// A file's stored bytes, as few ranged reads as reading one split of it needs.
pub(super) struct Stored {
    store: Arc<dyn FileSystem>,
    file: FileStatus,
    split: Range<u64>,
    position: u64,
    /// The read in progress, and where it ends.
    open: Option<(Box<dyn Read + Send>, u64)>,
    progress: Option<Workers>,
    /// Bytes of the split before this one are counted as progress.
    counted: u64,
}

impl Stored {
    pub(super) fn new(
        store: Arc<dyn FileSystem>,
        file: &FileStatus,
        split: Range<u64>,
        progress: Option<&Workers>,
    ) -> Self {
        let (counted, progress) = (split.start, progress.cloned());
        Self { store, file: file.clone(), split, position: 0, open: None, progress, counted }
    }

    pub(super) fn position(&self) -> u64 {
        self.position
    }

    fn reopen(&mut self) -> io::Result<()> {
        let Range { start, end } = self.split;
        let end = match self.position {
            _ if self.file.kind == Kind::Stream => u64::MAX,
            // The head, or a look back.
            at if at < start => at + OVERRUN,
            at if at < end => end.saturating_add(OVERRUN).min(self.file.len),
            at => at.saturating_add(OVERRUN + (at - end)).min(self.file.len),
        };
        self.open = Some((
            self.store.open(&self.file, self.position..end).map_err(crate::Error::from)?,
            end,
        ));
        Ok(())
    }
}

impl Read for Stored {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.open.as_ref().is_none_or(|&(_, end)| self.position >= end && end < self.file.len) {
            self.reopen()?;
        }
        let Some((reader, _)) = &mut self.open else { return Ok(0) };
        let count = reader.read(out).map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => error,
            _ => crate::Error::from(hadio_fs::Error::io(&self.file.path, error)).into(),
        })?;
        self.position += count as u64;
        let reached = self.position.min(self.split.end);
        if let Some(workers) = self.progress.as_ref().filter(|_| reached > self.counted) {
            workers.advance(reached - self.counted);
            self.counted = reached;
        }
        Ok(count)
    }
}

impl Seek for Stored {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(position) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        (self.position, self.open) = (position, None);
        Ok(position)
    }
}
