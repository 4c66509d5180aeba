//! Hash aggregation that stays in the cache.
//!
//! Each thread combines in a small table. While keys are few, that is all. Once a table outgrows the
//! cache, its pairs are dealt by hash into buckets, each small enough to be combined in the cache later.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use foldhash::fast::RandomState;
use hadio_input::Workers;

use super::pairs::take_bytes;
use super::probe::Probe;
use super::spill::{Extent, Spill};
use super::table::Table;
use crate::{Error, Value, lock};

const BUCKETS: usize = 256;
/// A thread's table gives way to the buckets at this size.
const TABLE_SIZE: usize = 1 << 20;
/// After a table in which few pairs met, this many tables' worth go straight to the buckets.
const BYPASS_ROUNDS: usize = 32;
/// A bucket is first combined at this size, so that memory follows the keys and not the records.
const FIRST_FOLD: usize = 128 << 10;

pub(crate) type Combine<'a, V> = &'a (dyn Fn(&mut V, V) + Sync);

pub(crate) struct Aggregation<'a, V> {
    combine: Combine<'a, V>,
    spill: Arc<Spill>,
    hasher: RandomState,
    buckets: Vec<Mutex<Bucket>>,
    held: AtomicUsize,
    /// Buckets are alike, so one whose fold didn't pay off spares the others theirs up to this size.
    least_fold: AtomicUsize,
    memory: usize,
    /// What one thread may hold in a table, and again in its open pages.
    thread_memory: usize,
    workers: Workers,
}

#[derive(Default)]
struct Bucket {
    pages: Pages,
    fold_at: usize,
    spilled: Vec<Extent>,
}

/// Serialised pairs.
#[derive(Default)]
struct Pages {
    pages: Vec<Vec<u8>>,
    size: usize,
    records: u64,
}

#[derive(Default)]
struct Page {
    bytes: Vec<u8>,
    records: u64,
}

impl Page {
    #[inline(always)]
    fn put(&mut self, key: Probe<'_>, value: &impl Value) {
        key.put(&mut self.bytes);
        value.encode(&mut self.bytes);
        self.records += 1;
    }
}

impl Pages {
    fn push(&mut self, page: Page) -> usize {
        let size = page.bytes.capacity();
        self.size += size;
        self.records += page.records;
        self.pages.push(page.bytes);
        size
    }
}

impl<'a, V: Value> Aggregation<'a, V> {
    pub(crate) fn new(
        combine: Combine<'a, V>,
        spill: &Arc<Spill>,
        memory: usize,
        workers: &Workers,
    ) -> Self {
        let buckets = (0..BUCKETS).map(|_| Mutex::default()).collect();
        let (hasher, held) = (RandomState::default(), AtomicUsize::new(0));
        let thread_memory = (memory / 16 / workers.threads()).clamp(16 << 10, 1 << 30);
        Self {
            combine,
            spill: spill.clone(),
            hasher,
            buckets,
            held,
            least_fold: AtomicUsize::new(FIRST_FOLD),
            memory,
            thread_memory,
            workers: workers.clone(),
        }
    }

    pub(crate) fn collector(&self) -> Collector<'_, 'a, V> {
        let pages = (0..BUCKETS).map(|_| Page::default()).collect();
        let page_size = (self.thread_memory / BUCKETS).clamp(256, 16 << 10);
        let dealer = Dealer { aggregation: self, pages, page_size, scratch: Table::new() };
        Collector {
            table: Table::new(),
            table_size: self.thread_memory.min(TABLE_SIZE),
            met: 0,
            bypass: 0,
            dealer,
        }
    }

    fn accept(&self, bucket: usize, page: Page, scratch: &mut Table<V>) -> Result<(), Error> {
        let mut bucket = lock(&self.buckets[bucket]);
        self.held.fetch_add(bucket.pages.push(page), Relaxed);
        let share = (self.memory - self.memory / 8) / BUCKETS;
        if bucket.pages.size >= bucket.fold_at.max(self.least_fold.load(Relaxed))
            && bucket.pages.size <= self.thread_memory
        {
            let before = self.take_pages(&mut bucket);
            for page in &before.pages {
                self.absorb(page, scratch)?;
            }
            let mut folded = Page::default();
            scratch.drain(|key, value| {
                folded.put(key, &value);
                Ok::<_, Error>(())
            })?;
            folded.bytes.shrink_to_fit();
            let paid_off = folded.records < before.records - before.records / 4;
            self.held.fetch_add(bucket.pages.push(folded), Relaxed);
            bucket.fold_at = bucket.pages.size * 5;
            if !paid_off {
                self.least_fold.fetch_max(bucket.pages.size * 16, Relaxed);
            }
        }
        if self.held.load(Relaxed) > share * BUCKETS && bucket.pages.size > share {
            let Pages { pages, records, .. } = self.take_pages(&mut bucket);
            // A frame is read back whole, so one key's flood must not become one frame.
            let pages_a_frame = pages
                .len()
                .div_ceil(pages.iter().map(Vec::len).sum::<usize>().div_ceil(1 << 20).max(1));
            for (index, frame) in pages.chunks(pages_a_frame).enumerate() {
                bucket.spilled.push(self.spill.write(frame, if index == 0 { records } else { 0 })?);
            }
        }
        Ok(())
    }

    fn take_pages(&self, bucket: &mut Bucket) -> Pages {
        self.held.fetch_sub(bucket.pages.size, Relaxed);
        mem::take(&mut bucket.pages)
    }

    fn absorb(&self, mut page: &[u8], table: &mut Table<V>) -> Result<(), Error> {
        while !page.is_empty() {
            let pair = take_bytes(&mut page).and_then(|key| Some((key, V::decode(&mut page)?)));
            let Some((key, value)) = pair else { return Err(Error::Undecodable) };
            table.upsert(Probe::new(key), value, |value| value, self.combine);
        }
        Ok(())
    }

    /// Gives each key once, with its combined value, to one of the threads' states, in no order.
    /// Every collector must have finished.
    pub(crate) fn drain<S: Send>(
        &self,
        state: impl Fn() -> S + Sync,
        take: impl Fn(&mut S, &[u8], V) -> Result<(), Error> + Sync,
    ) -> Result<Vec<S>, Error> {
        let states = self.workers.run(
            BUCKETS,
            || Ok((state(), Table::new())),
            |(state, table), bucket| {
                self.drain_bucket(bucket, table, &mut |key, value| {
                    key.with_bytes(|key| take(state, key, value))
                })
            },
        )?;
        Ok(states.into_iter().map(|(state, _)| state).collect())
    }

    fn drain_bucket(
        &self,
        bucket: usize,
        table: &mut Table<V>,
        take: &mut impl FnMut(Probe<'_>, V) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Bucket { pages, spilled, .. } = mem::take(&mut *lock(&self.buckets[bucket]));
        // A bucket with too many keys for memory is dealt out again, under another hash.
        let mut finer = None;
        let mut absorb = |page: &[u8]| {
            self.workers.check()?;
            self.absorb(page, table)?;
            if table.size() > self.thread_memory && table.len() > 1 {
                let new = || Self {
                    thread_memory: self.thread_memory,
                    ..Self::new(self.combine, &self.spill, self.thread_memory, &self.workers)
                };
                finer.get_or_insert_with(new).deal(table)?;
            }
            Ok::<_, Error>(())
        };
        pages.pages.into_iter().try_for_each(|page| absorb(&page))?;
        let mut frame = Vec::new();
        for extent in &spilled {
            self.spill.read(extent, &mut frame)?;
            absorb(&frame)?;
        }
        let Some(finer) = finer else { return table.drain(take) };
        finer.deal(table)?;
        (0..BUCKETS).try_for_each(|bucket| finer.drain_bucket(bucket, table, take))
    }

    fn deal(&self, table: &mut Table<V>) -> Result<(), Error> {
        let mut collector = self.collector();
        table.drain(|key, value| collector.dealer.deal(key, &value))?;
        collector.finish()
    }
}

/// One thread's way into an [`Aggregation`].
pub(crate) struct Collector<'s, 'a, V> {
    table: Table<V>,
    table_size: usize,
    /// How many pairs met their key in the table since it was last emptied.
    met: usize,
    /// How many more pairs go round the table.
    bypass: usize,
    dealer: Dealer<'s, 'a, V>,
}

struct Dealer<'s, 'a, V> {
    aggregation: &'s Aggregation<'a, V>,
    pages: Vec<Page>,
    page_size: usize,
    scratch: Table<V>,
}

impl<V: Value> Collector<'_, '_, V> {
    #[inline]
    pub(crate) fn emit(&mut self, key: &[u8], value: V) -> Result<(), Error> {
        let combine = self.dealer.aggregation.combine;
        self.upsert(key, value, |value| value, combine)
    }

    /// Like `emit` of `create(item)`, but a known key's value is changed in place.
    #[inline(always)]
    pub(crate) fn upsert<T>(
        &mut self,
        key: &[u8],
        item: T,
        create: impl FnOnce(T) -> V,
        change: impl FnOnce(&mut V, T),
    ) -> Result<(), Error> {
        let key = Probe::new(key);
        if self.bypass > 0 {
            self.bypass -= 1;
            return self.dealer.deal(key, &create(item));
        }
        self.met += usize::from(self.table.upsert(key, item, create, change));
        if self.table.size() > self.table_size { self.empty_table() } else { Ok(()) }
    }

    #[cold]
    fn empty_table(&mut self) -> Result<(), Error> {
        if mem::take(&mut self.met) < self.table.len() {
            self.bypass = self.table.len() * BYPASS_ROUNDS;
        }
        self.table.drain(|key, value| self.dealer.deal(key, &value))
    }

    pub(crate) fn finish(mut self) -> Result<(), Error> {
        self.empty_table()?;
        let Dealer { aggregation, pages, mut scratch, .. } = self.dealer;
        let mut open = pages.into_iter().enumerate().filter(|(_, page)| page.records > 0);
        open.try_for_each(|(bucket, page)| aggregation.accept(bucket, page, &mut scratch))
    }
}

impl<V: Value> Dealer<'_, '_, V> {
    #[inline(always)]
    fn deal(&mut self, key: Probe<'_>, value: &V) -> Result<(), Error> {
        let bucket = key.hash(&self.aggregation.hasher) as usize % BUCKETS;
        // A guess at the encoded size; a larger value just makes the page grow.
        if self.pages[bucket].bytes.len() + key.len() + 32 > self.page_size {
            self.turn_page(bucket)?;
        }
        let page = &mut self.pages[bucket];
        page.put(key, value);
        // Open pages are outside the budget, so a large pair must not wait in one.
        if page.bytes.len() > self.page_size { self.turn_page(bucket) } else { Ok(()) }
    }

    #[cold]
    fn turn_page(&mut self, bucket: usize) -> Result<(), Error> {
        let fresh = Page { bytes: Vec::with_capacity(self.page_size), records: 0 };
        let full = mem::replace(&mut self.pages[bucket], fresh);
        if full.records == 0 {
            Ok(())
        } else {
            self.aggregation.accept(bucket, full, &mut self.scratch)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::Registry;
    use crate::{Configuration, Resources};

    #[test]
    fn large_pairs_stay_within_the_memory() {
        let resources = Resources::from_conf(&Configuration::new(), &Registry::new()).unwrap();
        let (spill, memory) = (Spill::new(&resources), 1 << 20);
        let aggregation =
            Aggregation::new(&|_: &mut String, _| {}, &spill, memory, &Workers::new(1));
        let mut collector = aggregation.collector();
        for key in 0..300u32 {
            collector.emit(&key.to_be_bytes(), "x".repeat(20_000)).unwrap();
        }
        let open: usize = collector.dealer.pages.iter().map(|page| page.bytes.capacity()).sum();
        assert!(open + aggregation.held.load(Relaxed) < memory + memory / 8);
    }
}
