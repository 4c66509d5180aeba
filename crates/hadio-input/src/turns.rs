//! Output in task order from tasks that run at once.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Acquire, Ordering::Release};
use std::sync::{Condvar, Mutex, PoisonError};

/// What a task may hold while it waits for its turn.
const BACKLOG: usize = 16 << 20;
/// The task whose turn it is writes once it has this much.
const FLUSH_AT: usize = 64 << 10;
const ABANDONED: usize = usize::MAX;

/// The task whose turn it is writes straight through, from its own cache; later ones work ahead.
pub(crate) struct Turns<W> {
    out: Mutex<W>,
    turn: AtomicUsize,
    changed: Condvar,
}

impl<W: Write> Turns<W> {
    pub(crate) fn new(out: W) -> Self {
        Self { out: Mutex::new(out), turn: AtomicUsize::new(0), changed: Condvar::new() }
    }

    /// Writes or keeps `backlog` and then `bytes`, in the turn of `task`.
    #[inline]
    pub(crate) fn write(&self, task: usize, backlog: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
        let size = backlog.len() + bytes.len();
        if size < FLUSH_AT || (size < BACKLOG && self.turn.load(Acquire) < task) {
            backlog.extend_from_slice(bytes);
            return Ok(());
        }
        self.in_turn(task, task, |out| out.write_all(backlog).and_then(|()| out.write_all(bytes)))?;
        backlog.clear();
        Ok(())
    }

    /// Writes the last of a task's output and passes the turn on; a failed task ends all output.
    pub(crate) fn end(
        &self,
        task: usize,
        backlog: &mut Vec<u8>,
        failed: bool,
        then: impl FnOnce(&mut W),
    ) -> io::Result<()> {
        let next = if failed { ABANDONED } else { task + 1 };
        self.in_turn(task, next, |out| {
            out.write_all(backlog).and_then(|()| out.flush()).map(|()| then(out))
        })?;
        backlog.clear();
        Ok(())
    }

    /// Ends all output, for a task that will never pass its turn on.
    pub(crate) fn abandon(&self) {
        let _out = self.out.lock().unwrap_or_else(PoisonError::into_inner);
        self.turn.store(ABANDONED, Release);
        self.changed.notify_all();
    }

    pub(crate) fn into_inner(self) -> W {
        self.out.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn in_turn(
        &self,
        task: usize,
        next: usize,
        write: impl FnOnce(&mut W) -> io::Result<()>,
    ) -> io::Result<()> {
        let out = self.out.lock().unwrap_or_else(PoisonError::into_inner);
        let waiting = self.changed.wait_while(out, |_| self.turn.load(Acquire) < task);
        let mut out = waiting.unwrap_or_else(PoisonError::into_inner);
        if self.turn.load(Acquire) == ABANDONED {
            return Err(io::Error::other("an earlier task failed"));
        }
        let result = write(&mut out);
        let next = if result.is_ok() { next } else { ABANDONED };
        if next != task {
            self.turn.store(next, Release);
            self.changed.notify_all();
        }
        result
    }
}
