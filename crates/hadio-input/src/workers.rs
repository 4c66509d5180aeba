use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::Error;

/// How many threads a job uses, and the means to watch and stop them. Clones watch the same job.
#[derive(Clone, Debug)]
pub struct Workers {
    threads: usize,
    interrupted: Arc<AtomicBool>,
    progress: Arc<Progress>,
}

#[derive(Debug, Default)]
struct Progress {
    done: AtomicU64,
    total: AtomicU64,
}

/// One thread for each core.
impl Default for Workers {
    fn default() -> Self {
        Self::new(thread::available_parallelism().map_or(1, NonZero::get))
    }
}

impl Workers {
    /// At most `threads` threads, and at least one.
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), interrupted: Arc::default(), progress: Arc::default() }
    }

    /// The most threads that work at once.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Once this flag is set, say by a signal handler, the work ends with [`Error::Interrupted`].
    pub fn interrupt_flag(&self) -> Arc<AtomicBool> {
        self.interrupted.clone()
    }

    /// Fails if the job was interrupted.
    #[inline]
    pub fn check(&self) -> Result<(), Error> {
        if self.interrupted.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// The stored bytes read so far in the current pass over the input, and its total.
    pub fn progress(&self) -> (u64, u64) {
        (self.progress.done.load(Relaxed), self.progress.total.load(Relaxed))
    }

    /// Starts a pass over `total` stored bytes.
    pub fn begin_pass(&self, total: u64) {
        self.progress.done.store(0, Relaxed);
        self.progress.total.store(total, Relaxed);
    }

    /// Counts `bytes` more as read.
    pub fn advance(&self, bytes: u64) {
        self.progress.done.fetch_add(bytes, Relaxed);
    }

    /// Runs tasks `0..tasks`, handing them out in order, and returns each thread's state. After a
    /// failure no task starts, and the error is that of the earliest task that failed.
    pub fn run<S: Send, E: Send + From<Error>>(
        &self,
        tasks: usize,
        state: impl Fn() -> Result<S, E> + Sync,
        task: impl Fn(&mut S, usize) -> Result<(), E> + Sync,
    ) -> Result<Vec<S>, E> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut state = state().map_err(|error| (0, error))?;
            loop {
                // A task that has been drawn must run, since later ones may wait for its end.
                if next.load(Relaxed) < tasks {
                    self.check().map_err(|error| (tasks, error.into()))?;
                }
                let index = next.fetch_add(1, Relaxed);
                if index >= tasks {
                    return Ok(state);
                }
                task(&mut state, index).map_err(|error| (index, error))?;
            }
        };
        let work = || work().inspect_err(|_| next.store(tasks, Relaxed));
        let mut results = thread::scope(|scope| {
            // The caller only waits. Its heap holds what the threads share, so its own writes there
            // would keep taking those cache lines from them.
            let wanted = Some(self.threads.min(tasks)).filter(|&threads| threads > 1).unwrap_or(0);
            // If the system refuses a thread, the others take its share.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let threads: Vec<_> = (0..wanted).map_while(spawn).collect();
            if threads.is_empty() {
                return vec![work()];
            }
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
                .collect()
        });
        results.sort_by_key(|result| result.as_ref().err().map(|&(index, _)| index));
        results.into_iter().map(|result| result.map_err(|(_, error)| error)).collect()
    }

    /// Like [`run`](Self::run), but returns each task's result, in order.
    pub(crate) fn map<S: Send, T: Send>(
        &self,
        tasks: usize,
        state: impl Fn() -> S + Sync,
        task: impl Fn(&mut S, usize) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let state = || Ok((state(), Vec::new()));
        let threads = self.run(tasks, state, |(state, results), index| {
            task(state, index).map(|result| results.push((index, result)))
        })?;
        let mut results: Vec<_> = threads.into_iter().flat_map(|(_, results)| results).collect();
        results.sort_unstable_by_key(|&(index, _)| index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
