//! Running independent calls side by side.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::Uri;

/// Calls to a remote store wait on the network, not on a core.
const REMOTE_CALLS: usize = 32;

/// How many calls to make at once on the store of `path`, given `threads` cores.
pub(crate) fn width(path: &Uri, threads: usize) -> usize {
    if path.scheme().is_some() { threads.max(REMOTE_CALLS) } else { threads }
}

/// Makes one call to the store of `path` for each item: many at once if the store is remote, and
/// one after another if it is local. Gives the results in order, or the earliest item's error.
pub fn for_each<'a, T: Sync, R: Send, E: Send>(
    path: &Uri,
    items: &'a [T],
    call: impl Fn(&'a T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    try_map(items, width(path, 1), call)
}

/// Runs `work` on this thread and on up to `threads - 1` others.
pub(crate) fn each_thread<R: Send>(threads: usize, work: impl Fn() -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, &work).ok();
        let others: Vec<_> = (1..threads).map_while(spawn).collect();
        let mut results = vec![work()];
        for other in others {
            results.push(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

/// The results of `call` in the order of `items`, or the earliest item's error.
pub(crate) fn try_map<'a, T: Sync, R: Send, E: Send>(
    items: &'a [T],
    threads: usize,
    call: impl Fn(&'a T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let shares = each_thread(threads.min(items.len()), || {
        let mut share = Vec::new();
        while !failed.load(Relaxed) {
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else { break };
            let result = call(item).inspect_err(|_| failed.store(true, Relaxed));
            share.push((index, result));
        }
        share
    });
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
