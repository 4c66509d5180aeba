//! The reduce side of a count: combined groups in, ordered lines out.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use hadio_fields::unescape_flag;
use hadio_input::Workers;
use hadio_output::{OutputOptions, Part, PartWriter, Staging, partition};

use super::map::Partial;
use super::shared_file::SharedWriter;
use super::totals::Totals;
use super::{Count, group_key};
use crate::shuffle::pairs::{put_number, take_number};
use crate::shuffle::{SortWriter, Sorter, Spill};
use crate::{Error, Report, Resources, counters};

/// The groups of a finished [`Count`], in order.
pub struct Counted {
    /// A pair's key is a rank and the printed key; its value, the rank's length and the printed numbers.
    sorter: Sorter,
    spill: Arc<Spill>,
    workers: Workers,
    has_key: bool,
    top: usize,
    report: Report,
}

/// One line of a count's result.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a> {
    key: Option<&'a [u8]>,
    numbers: &'a [u8],
}

impl<'a> Group<'a> {
    /// The values of [`Count::by`]; `None` for one that the records lack.
    pub fn keys(&self) -> impl Iterator<Item = Option<Cow<'a, [u8]>>> {
        let unescape = |field: &'a [u8]| match field.contains(&b'\\') {
            true => unescape_flag(field).map_or(field.into(), Cow::Owned),
            false => field.into(),
        };
        self.key
            .into_iter()
            .flat_map(columns)
            .map(move |field| (field != b"\\N").then(|| unescape(field)))
    }

    /// How many records the group has.
    pub fn count(&self) -> u64 {
        self.numbers().next().and_then(|count| count.parse().ok()).unwrap_or_default()
    }

    /// The count, then the sums, then the distinct counts, as exact decimals.
    pub fn numbers(&self) -> impl Iterator<Item = &'a str> {
        str::from_utf8(self.numbers).unwrap_or_default().split('\t')
    }

    /// Appends the keys and the numbers between tabs, and an LF. In a key, tab, CR, LF and backslash
    /// are escaped, and a missing one is `\N`.
    #[inline]
    pub fn write_line(&self, out: &mut Vec<u8>) {
        if let Some(key) = self.key {
            out.extend_from_slice(key);
            out.push(b'\t');
        }
        out.extend_from_slice(self.numbers);
        out.push(b'\n');
    }
}

fn columns(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte == b'\t')
}

struct Ranker<'a> {
    writer: SortWriter<'a>,
    key: Vec<u8>,
    value: Vec<u8>,
    groups: u64,
}

impl Ranker<'_> {
    #[inline]
    fn add(
        &mut self,
        count: &Count,
        parts: usize,
        group: &[u8],
        totals: &Totals,
    ) -> Result<(), Error> {
        let Self { writer, key, value, groups } = self;
        *groups += 1;
        key.clear();
        count.sort.write_rank(totals, key);
        if !writer.wants(key) {
            return Ok(());
        }
        let rank_len = key.len();
        group_key::print(group, count.by.len(), key);
        if !writer.wants(key) {
            return Ok(());
        }
        value.clear();
        put_number(value, rank_len as u64);
        let mut digits = itoa::Buffer::new();
        value.extend_from_slice(digits.format(totals.count).as_bytes());
        for index in 0..count.sums.len() {
            value.push(b'\t');
            value.extend_from_slice(
                totals.sum(index).cloned().unwrap_or_default().to_string().as_bytes(),
            );
        }
        for index in 0..count.distinct.len() {
            value.push(b'\t');
            value.extend_from_slice(digits.format(totals.distinct(index)).as_bytes());
        }
        writer.push(partition(&key[rank_len..], parts) as u32, key, value)
    }
}

impl Counted {
    /// The reduce task: sorts the groups of `partial` within each of `parts`.
    pub(super) fn rank(
        count: &Count,
        partial: &Partial,
        mut report: Report,
        spill: &Arc<Spill>,
        resources: &Resources,
        workers: Workers,
        parts: usize,
    ) -> Result<Self, Error> {
        if !count.distinct.is_empty() {
            partial.count_values()?;
        }
        let sorter = Sorter::new(spill, resources.sort_memory(), &workers, count.top);
        let ranker =
            || Ranker { writer: sorter.writer(), key: Vec::new(), value: Vec::new(), groups: 0 };
        let rankers = partial
            .groups
            .drain(ranker, |ranker, group, totals| ranker.add(count, parts, group, &totals))?;
        let groups = rankers.iter().map(|ranker| ranker.groups).sum();
        sorter.finish(rankers.into_iter().map(|ranker| ranker.writer).collect())?;

        report.counters.add(counters::REDUCE_INPUT_GROUPS, groups);
        Ok(Self::new(count, sorter, spill, workers, report))
    }

    /// The ranked groups in `sorter`, which `report` has counted.
    pub(super) fn new(
        count: &Count,
        sorter: Sorter,
        spill: &Arc<Spill>,
        workers: Workers,
        report: Report,
    ) -> Self {
        let (has_key, top) = (!count.by.is_empty(), count.top.unwrap_or(usize::MAX));
        Self { sorter, spill: spill.clone(), workers, has_key, top, report }
    }

    /// How many groups [`Counted::for_each`] gives.
    pub fn groups(&self) -> u64 {
        self.report.counters.get(counters::REDUCE_INPUT_GROUPS).min(self.top as u64)
    }

    /// The [`Report::warnings`], which are known before any group is read.
    pub fn warnings(&self) -> &[String] {
        &self.report.warnings
    }

    /// Gives each group to `take`, in order.
    pub fn for_each<E: From<Error>>(
        self,
        take: impl FnMut(Group<'_>) -> Result<(), E>,
    ) -> Result<Report, E> {
        self.each_in(0, take)?;
        Ok(self.into_report())
    }

    fn each_in<E: From<Error>>(
        &self,
        part: usize,
        mut take: impl FnMut(Group<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut merge = self.sorter.merge(part as u32)?;
        for _ in 0..self.top {
            let Some((key, mut numbers)) = merge.peek() else { break };
            let key = take_number(&mut numbers)
                .and_then(|rank| key.get(rank as usize..))
                .ok_or(Error::Undecodable)?;
            take(Group { key: self.has_key.then_some(key), numbers })?;
            merge.advance()?;
        }
        Ok(())
    }

    /// The same groups, sorted by key within each of `parts`.
    pub(super) fn by_key(self, resources: &Resources, parts: usize) -> Result<Self, Error> {
        let sorter = Sorter::new(&self.spill, resources.sort_memory(), &self.workers, None);
        let mut writer = sorter.writer();
        self.each_in(0, |Group { key, numbers }| {
            let key = key.unwrap_or_default();
            writer.push(partition(key, parts) as u32, key, &[&[0], numbers].concat())
        })?;
        sorter.finish(vec![writer])?;
        Ok(Self { sorter, ..self })
    }

    pub(super) fn write_parts(
        self,
        staging: &Staging,
        options: &OutputOptions,
        numbers: Range<usize>,
    ) -> Result<(Vec<Part>, Report), Error> {
        let options = &options.sharing_threads(self.workers.threads(), numbers.len());
        let write = |parts: &mut Vec<Part>, task| {
            let index = numbers.start + task;
            let mut writer = PartWriter::create(staging, options, index)?;
            self.each_in(index, |Group { key, numbers }| match key {
                Some(key) => writer.write(key, numbers).map_err(Error::from),
                None => Ok(writer.write_value(numbers)?),
            })?;
            parts.push(writer.finish()?);
            Ok::<_, Error>(())
        };
        let parts = self.workers.run(numbers.len(), || Ok(Vec::new()), write)?.concat();
        Ok((parts, self.into_report()))
    }

    /// Writes the groups with their ranks, to be merged with those of other reduce tasks. They are
    /// not output records yet.
    pub(super) fn write_run(mut self, file: &mut SharedWriter) -> Result<Report, Error> {
        file.append(self.sorter.merge(0)?, self.top)?;
        self.spill.report(&mut self.report.counters);
        Ok(self.report)
    }

    fn into_report(mut self) -> Report {
        let groups = self.groups();
        self.report.counters.add(counters::REDUCE_OUTPUT_RECORDS, groups);
        self.spill.report(&mut self.report.counters);
        self.report
    }
}
