use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::Value;

/// With few keys the index stays nearly empty, so that a lookup all but never has a second probe to mispredict.
const SPARSE: usize = 896;

/// A map from borrowed byte keys to values. Keys lie end to end, so a new one costs no allocation.
pub(super) struct Table<V> {
    hasher: RandomState,
    index: HashTable<u32>,
    entries: Vec<Entry<V>>,
    keys: Vec<u8>,
    /// What the values hold outside `entries`.
    heap: usize,
}

struct Entry<V> {
    hash: u64,
    key_start: usize,
    key_end: usize,
    value: V,
}

#[inline]
pub(super) fn hash(hasher: &RandomState, key: &[u8]) -> u64 {
    let mut state = hasher.build_hasher();
    state.write(key);
    state.finish()
}

/// Most keys are short, and for an empty one `memcmp` takes a hundred nanoseconds on some processors.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (bytes.first_chunk(), bytes.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            0..4 => a.iter().zip(b).all(|(a, b)| a == b),
            4..8 => ends::<4>(a) == ends(b),
            8..=16 => ends::<8>(a) == ends(b),
            _ => a == b,
        }
}

impl<V: Value> Table<V> {
    pub(super) fn new() -> Self {
        let hasher = RandomState::default();
        Self {
            hasher,
            index: HashTable::with_capacity(SPARSE),
            entries: Vec::new(),
            keys: Vec::new(),
            heap: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub(super) fn size(&self) -> usize {
        self.keys.len() + self.entries.len() * (size_of::<Entry<V>>() + 8) + self.heap
    }

    /// Stores `create(item)` under a new key; under a known one, calls `change` and returns true.
    #[inline]
    pub(super) fn upsert<T>(
        &mut self,
        key: &[u8],
        item: T,
        create: impl FnOnce(T) -> V,
        change: impl FnOnce(&mut V, T),
    ) -> bool {
        let hash = hash(&self.hasher, key);
        let Self { index, entries, keys, heap, .. } = self;
        let is_key = |&at: &u32| {
            let entry = &entries[at as usize];
            entry.hash == hash && same(&keys[entry.key_start..entry.key_end], key)
        };
        if let Some(&at) = index.find(hash, is_key) {
            let value = &mut entries[at as usize].value;
            *heap = heap.saturating_sub(value.heap_size());
            change(value, item);
            *heap += value.heap_size();
            return true;
        }
        let (key_start, value) = (keys.len(), create(item));
        keys.extend_from_slice(key);
        *heap += value.heap_size();
        index.insert_unique(hash, entries.len() as u32, |&at| entries[at as usize].hash);
        entries.push(Entry { hash, key_start, key_end: keys.len(), value });
        false
    }

    /// Hands over every pair, and keeps the allocations.
    #[inline]
    pub(super) fn drain<E>(
        &mut self,
        mut take: impl FnMut(&[u8], V) -> Result<(), E>,
    ) -> Result<(), E> {
        self.index.clear();
        self.heap = 0;
        let keys = &self.keys;
        let result =
            self.entries.drain(..).try_for_each(|e| take(&keys[e.key_start..e.key_end], e.value));
        self.keys.clear();
        result
    }
}
