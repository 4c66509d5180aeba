use hadio_fields::{FileFacts, Parser, Row, Selection, Tally};
use memchr::memmem::Finder;

use crate::sink::Items;
use crate::{Batch, Error, Record, Source};

/// One thread's way to run a [`Selection`] over batches. Where the filters imply a literal, it
/// searches the whole batch for that, and finds the edges and fields only of the records that hold it.
#[derive(Debug)]
pub struct Selector {
    parser: Parser,
    literal: Option<Finder<'static>>,
}

impl Selector {
    /// A selector that has seen nothing yet.
    pub fn new(selection: &Selection) -> Self {
        let parser = selection.parser();
        Self { literal: parser.literal().cloned(), parser }
    }

    /// Call this from [`Sink::begin`](crate::Sink::begin).
    pub fn begin(&mut self, source: &Source<'_>) -> Result<(), Error> {
        let facts = FileFacts { path: source.path, modified: source.file.modified };
        self.parser
            .start_file(&facts, source.header(), source.at_start)
            .map_err(|cause| Error::unfit(source.path, cause))
    }

    /// Calls `take` for each selected record of `batch`, with its fields.
    #[inline]
    pub fn for_each<E>(
        &mut self,
        batch: Batch<'_>,
        mut take: impl FnMut(&Record<'_>, Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let parser = &mut self.parser;
        let Items::Text { mut records, .. } = batch.0 else {
            return batch.for_each(|record| {
                parser.select(record.bytes, record.key).map_or(Ok(()), |row| take(record, row))
            });
        };
        let literal = self.literal.as_ref().filter(|_| parser.literal_is_sound_in(records.rest()));
        loop {
            let record = match literal {
                Some(literal) if !parser.wants_every_record() => records.next_holding(literal),
                _ => records.next(),
            };
            let Some(record) = record else { return Ok(()) };
            if let Some(row) = parser.select(record.bytes, None) {
                take(&Record::from(record), row)?;
            }
        }
    }

    /// What did not fit, for [`Selection::review`].
    pub fn take_tally(&mut self) -> Tally {
        self.parser.take_tally()
    }
}
