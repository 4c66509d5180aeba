//! An external sort of byte pairs, by partition, key and value.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{mem, slice};

use hadio_input::Workers;

use super::merge::{Frames, Merge, Segment};
use super::pairs::put_bytes;
use super::run::Run;
use super::spill::{Extent, Spill};
use crate::{Error, lock};

/// A merge holds one frame of each spilled segment.
const FRAME_SIZE: usize = 64 << 10;

pub(crate) struct Sorter {
    spill: Arc<Spill>,
    workers: Workers,
    thread_memory: usize,
    /// Only this many first pairs are wanted, so later ones may be dropped.
    limit: usize,
    /// The longest pair spilled, or a frame's size if that is more.
    longest: AtomicUsize,
    segments: Mutex<BTreeMap<u32, Vec<Segment>>>,
}

impl Sorter {
    pub(crate) fn new(
        spill: &Arc<Spill>,
        memory: usize,
        workers: &Workers,
        limit: Option<usize>,
    ) -> Self {
        Self {
            spill: spill.clone(),
            workers: workers.clone(),
            thread_memory: (memory / workers.threads()).max(16 << 10),
            limit: limit.unwrap_or(usize::MAX),
            longest: AtomicUsize::new(FRAME_SIZE),
            segments: Mutex::default(),
        }
    }

    pub(crate) fn writer(&self) -> SortWriter<'_> {
        SortWriter { sorter: self, run: Run::default(), cutoff: None }
    }

    /// Sorts what the writers still hold, each on a thread.
    pub(crate) fn finish(&self, writers: Vec<SortWriter<'_>>) -> Result<(), Error> {
        let runs: Vec<_> = writers.into_iter().map(|writer| Mutex::new(writer.run)).collect();
        let sort = |_: &mut (), index: usize| {
            let mut run = mem::take(&mut *lock(&runs[index]));
            run.sort();
            let run = Arc::new(run);
            for (partition, range) in run.partitions() {
                self.add(partition, Segment::Memory(run.clone(), range));
            }
            Ok(())
        };
        self.workers.run(runs.len(), || Ok(()), sort).map(drop)
    }

    /// The pairs of one partition in order. Call it once, after [`Sorter::finish`].
    pub(crate) fn merge(&self, partition: u32) -> Result<Merge<'_>, Error> {
        let mut segments = lock(&self.segments).remove(&partition).unwrap_or_default();
        let fan_in = (self.thread_memory / self.longest.load(Relaxed)).max(8);
        while segments.len() > fan_in {
            let mut merge = Merge::new(&self.spill, &self.workers, segments.drain(..fan_in))?;
            let mut writer = SegmentWriter::new(&self.spill);
            while let Some((key, value)) = merge.peek() {
                writer.push(key, value)?;
                merge.advance()?;
            }
            segments.push(writer.finish()?);
        }
        Merge::new(&self.spill, &self.workers, segments)
    }

    /// Adds pairs that another sorter has put in order, to partition 0.
    pub(crate) fn add_sorted(&self, frames: Frames) {
        self.add(0, Segment::Elsewhere(frames));
    }

    fn add(&self, partition: u32, segment: Segment) {
        lock(&self.segments).entry(partition).or_default().push(segment);
    }
}

/// One thread's way into a [`Sorter`].
pub(crate) struct SortWriter<'a> {
    sorter: &'a Sorter,
    run: Run,
    /// Under a limit: the last key that can still be wanted.
    cutoff: Option<Vec<u8>>,
}

impl SortWriter<'_> {
    /// False if no key that starts with `prefix` can come within the limit.
    #[inline]
    pub(crate) fn wants(&self, prefix: &[u8]) -> bool {
        self.cutoff.as_ref().is_none_or(|cutoff| prefix.iter().le(cutoff))
    }

    #[inline]
    pub(crate) fn push(&mut self, partition: u32, key: &[u8], value: &[u8]) -> Result<(), Error> {
        self.run.push(partition, key, value);
        if self.run.len() / 2 > self.sorter.limit.max(512) {
            self.keep_first();
        }
        if self.run.size() > self.sorter.thread_memory { self.spill() } else { Ok(()) }
    }

    #[cold]
    fn keep_first(&mut self) {
        let mut all = mem::take(&mut self.run);
        all.sort();
        for (key, value) in (0..self.sorter.limit).map(|index| all.get(index)) {
            self.run.push(0, key, value);
        }
        self.cutoff = Some(all.get(self.sorter.limit).0.to_vec());
    }

    #[cold]
    fn spill(&mut self) -> Result<(), Error> {
        self.run.sort();
        for (partition, range) in self.run.partitions() {
            let mut writer = SegmentWriter::new(&self.sorter.spill);
            range
                .map(|index| self.run.get(index))
                .try_for_each(|(key, value)| writer.push(key, value))?;
            self.sorter.longest.fetch_max(writer.longest, Relaxed);
            self.sorter.add(partition, writer.finish()?);
        }
        self.run.clear();
        Ok(())
    }
}

struct SegmentWriter<'a> {
    spill: &'a Spill,
    frame: Vec<u8>,
    records: u64,
    longest: usize,
    extents: Vec<Extent>,
}

impl<'a> SegmentWriter<'a> {
    fn new(spill: &'a Spill) -> Self {
        Self { spill, frame: Vec::new(), records: 0, longest: 0, extents: Vec::new() }
    }

    fn push(&mut self, key: &[u8], value: &[u8]) -> Result<(), Error> {
        if self.frame.len() >= FRAME_SIZE {
            self.flush()?;
        }
        put_bytes(&mut self.frame, key);
        put_bytes(&mut self.frame, value);
        self.records += 1;
        self.longest = self.longest.max(key.len() + value.len());
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.extents
            .push(self.spill.write(slice::from_ref(&self.frame), mem::take(&mut self.records))?);
        self.frame.clear();
        Ok(())
    }

    fn finish(mut self) -> Result<Segment, Error> {
        self.flush()?;
        Ok(Segment::Spilled(self.extents.into_iter()))
    }
}
