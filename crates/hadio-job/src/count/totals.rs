use hadio_fields::Sum;

use crate::Value;
use crate::shuffle::pairs::{put_number, take_number};

/// What is known about one group. A plain count allocates nothing.
#[derive(Debug, Default)]
pub(super) struct Totals {
    pub(super) count: u64,
    more: Option<Box<More>>,
}

/// Each list may be shorter than the query's, and then the rest is zero.
#[derive(Debug, Default)]
struct More {
    sums: Vec<Sum>,
    distinct: Vec<u64>,
}

fn slot<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.reserve_exact(index + 1 - list.len());
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}

impl Totals {
    pub(super) fn sum(&self, index: usize) -> Option<&Sum> {
        self.more.as_ref()?.sums.get(index)
    }

    pub(super) fn distinct(&self, index: usize) -> u64 {
        self.more.as_ref().and_then(|more| more.distinct.get(index)).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn sum_mut(&mut self, index: usize) -> &mut Sum {
        slot(&mut self.more.get_or_insert_default().sums, index)
    }

    #[inline]
    pub(super) fn distinct_mut(&mut self, index: usize) -> &mut u64 {
        slot(&mut self.more.get_or_insert_default().distinct, index)
    }

    #[inline]
    pub(super) fn merge(&mut self, other: Self) {
        self.count += other.count;
        let Some(more) = other.more else { return };
        more.sums.iter().enumerate().for_each(|(index, sum)| self.sum_mut(index).merge(sum));
        more.distinct
            .iter()
            .enumerate()
            .for_each(|(index, count)| *self.distinct_mut(index) += count);
    }
}

impl Value for Totals {
    #[inline(always)]
    fn encode(&self, out: &mut Vec<u8>) {
        put_number(out, self.count << 1 | u64::from(self.more.is_some()));
        if let Some(more) = &self.more {
            more.encode(out);
        }
    }

    #[inline(always)]
    fn decode(input: &mut &[u8]) -> Option<Self> {
        let head = take_number(input)?;
        let more = if head & 1 == 1 { Some(More::decode(input)?) } else { None };
        Some(Self { count: head >> 1, more })
    }

    #[inline]
    fn heap_size(&self) -> usize {
        // With the allocator's own headers.
        self.more
            .as_ref()
            .map_or(0, |more| 96 + more.sums.len() * size_of::<Sum>() + more.distinct.len() * 8)
    }
}

impl More {
    fn encode(&self, out: &mut Vec<u8>) {
        put_number(out, self.sums.len() as u64);
        self.sums.iter().for_each(|sum| sum.encode(out));
        self.distinct.encode(out);
    }

    fn decode(input: &mut &[u8]) -> Option<Box<Self>> {
        let mut sums = Vec::new();
        for index in 0..take_number(input)? {
            *slot(&mut sums, usize::try_from(index).ok()?) = Sum::decode(input)?;
        }
        Some(Box::new(Self { sums, distinct: Value::decode(input)? }))
    }
}
