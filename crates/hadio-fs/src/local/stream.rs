//! Reading pipes and standard input without being stuck in them.

use std::io::{self, Read};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
/// No less than the buffer in [`io::Stdin`], which longer reads go round.
const STDIN_BUFFER: usize = 16 << 10;

/// While the writer is silent, a read now and then fails with [`io::ErrorKind::Interrupted`], so
/// that its caller can look for a reason to stop before it tries again.
pub(super) struct Stream<R> {
    source: R,
    /// Standard input's own buffer may hold the rest of what came, which polling doesn't see.
    may_hold_more: bool,
}

impl<R> Stream<R> {
    pub(super) fn new(source: R) -> Self {
        Self { source, may_hold_more: false }
    }
}

impl<R: Read + AsFd> Read for Stream<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut watched = [PollFd::new(&self.source, PollFlags::IN)];
        if !self.may_hold_more && poll(&mut watched, Some(&PATIENCE))? == 0 {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let count = self.source.read(out)?;
        self.may_hold_more = count == out.len() && count <= STDIN_BUFFER;
        Ok(count)
    }
}
