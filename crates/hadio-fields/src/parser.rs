use std::sync::Arc;

use memchr::memmem::{self, Finder};

use crate::error::printable;
use crate::filter::Test;
use crate::format::Kind;
use crate::guess::header_advice;
use crate::header::Names;
use crate::plan::Plan;
use crate::selection::Compiled;
use crate::span::Span;
use crate::{Error, FileFacts, Sum, Tally};

/// How many of a file's first records are parsed even if a filter would pass them over.
const SAMPLE_SIZE: u32 = 32;
/// While all have every field, each counts for this many, so that sampling costs small files little.
const FIT_WORTH: u32 = 8;
/// How many of those that don't fit are examined for their real format.
const GUESSES: u32 = 4;

/// Turns records into [`Row`]s. Make one for each thread, and reuse it from file to file.
///
/// The caller may leave out records that lack the [`literal`](Parser::literal), unless the parser
/// [wants every record](Parser::wants_every_record) or the literal is not
/// [sound](Parser::literal_is_sound_in). Rows and tally are the same either way.
#[derive(Debug)]
pub struct Parser {
    query: Arc<Compiled>,
    /// A copy, because threads that share a regex contend for its cache.
    tests: Vec<(usize, Test)>,
    plan: Plan,
    /// The header or `#Fields:` line that the plan was made for.
    names: Option<Vec<u8>>,
    spans: Vec<Span>,
    /// The file's facts, up to `facts_len`, then the current record's decoded values.
    scratch: Vec<u8>,
    facts_len: usize,
    path: Vec<u8>,
    modified: std::time::SystemTime,
    /// Whether anything must be checked before a record is parsed.
    screens: bool,
    sample_left: u32,
    guesses_left: u32,
    /// The fields that are compared as numbers, but have not yet held one.
    unproven: Vec<usize>,
    tally: Tally,
}

/// The fields of one selected record.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    parser: &'a Parser,
    record: &'a [u8],
}

impl<'a> Row<'a> {
    /// The value of the query's field number `index`, or `None` if the record lacks it.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&'a [u8]> {
        self.parser.value(*self.parser.query.outputs.get(index)?, self.record)
    }
}

impl Parser {
    pub(crate) fn new(query: Arc<Compiled>) -> Parser {
        let mut parser = Parser {
            tests: query.tests.clone(),
            plan: query.plan.clone(),
            names: None,
            spans: vec![Span::ABSENT; query.plan.slot_count],
            scratch: Vec::new(),
            facts_len: 0,
            path: Vec::new(),
            modified: std::time::UNIX_EPOCH,
            screens: query.may_ignore_lines() || !query.greps.is_empty(),
            sample_left: 0,
            guesses_left: 0,
            unproven: Vec::new(),
            tally: Tally::default(),
            query,
        };
        parser.take_tally();
        parser
    }

    /// Begins a file, or with `whole` false one of several pieces of it, which samples nothing.
    ///
    /// `header` is the file's header, which must not also be given to [`select`](Parser::select).
    /// It is an error if it lacks a name that the query uses.
    pub fn start_file(
        &mut self,
        file: &FileFacts<'_>,
        header: Option<&[u8]>,
        whole: bool,
    ) -> Result<(), Error> {
        file.path.clone_into(&mut self.path);
        self.modified = file.modified;
        self.sample_left = if whole && !self.query.fields.is_empty() { SAMPLE_SIZE } else { 0 };
        self.guesses_left = GUESSES;
        self.use_names(header.filter(|_| self.query.header && self.query.kind.has_columns()))?;
        self.write_facts();
        Ok(())
    }

    /// True while the file's first records are being sampled, and always for W3C logs, where
    /// any line may rename the columns.
    #[inline]
    pub fn wants_every_record(&self) -> bool {
        self.sample_left > 0 || matches!(self.query.kind, Kind::W3c)
    }

    /// A text that every selected record holds, in buffers where it is sound. It is the same for
    /// every file.
    #[inline]
    pub fn literal(&self) -> Option<&Finder<'static>> {
        self.query.literal.as_ref().map(|literal| &literal.finder)
    }

    /// False if a record in `chunk` might hold the literal in an escaped form.
    pub fn literal_is_sound_in(&self, chunk: &[u8]) -> bool {
        self.query.literal.as_ref().is_none_or(|literal| literal.is_sound_in(chunk))
    }

    /// The row of `record`, or `None` if it fails a filter or is no record at all.
    /// `key` is a SequenceFile's `@key`.
    #[inline]
    pub fn select<'a>(&'a mut self, record: &'a [u8], key: Option<&'a [u8]>) -> Option<Row<'a>> {
        self.selects(record, key).then_some(Row { parser: self, record })
    }

    /// Samples a record that some piece of its file also selects from. Returns whether more are wanted.
    ///
    /// For a file that is read in pieces, start it `whole` once more and give its first records
    /// here. The tally is then that of reading it in one go.
    pub fn sample(&mut self, record: &[u8], key: Option<&[u8]>) -> bool {
        if self.sample_left > 0 && !self.skips(record) {
            let valid = self.parse(record, key);
            self.examine(record, valid);
            // The split that owns the record tallies it, if it parses it.
            if !(self.holds_greps(record) && self.is_admitted(record)) {
                self.note(record, valid, false);
            }
        }
        self.sample_left > 0
    }

    /// What was seen since the last call.
    pub fn take_tally(&mut self) -> Tally {
        let fields = self.query.fields.len();
        self.unproven.clear();
        self.unproven.extend((0..fields).filter(|&field| self.query.is_compared_as_number(field)));
        std::mem::replace(&mut self.tally, Tally::new(fields))
    }

    fn selects(&mut self, record: &[u8], key: Option<&[u8]>) -> bool {
        let sampled = self.sample_left > 0;
        let mut selected = true;
        if self.screens {
            if self.skips(record) {
                return false;
            }
            selected = self.holds_greps(record);
            if !selected && !sampled {
                return false;
            }
        }
        let valid = self.parse(record, key);
        selected &= self.tests.iter().all(|(field, test)| test.passes(self.value(*field, record)));
        if sampled {
            self.examine(record, valid);
        }
        if selected || sampled || self.is_admitted(record) {
            self.note(record, valid, selected);
        }
        selected
    }

    #[inline]
    fn value<'a>(&'a self, field: usize, record: &'a [u8]) -> Option<&'a [u8]> {
        self.spans[self.plan.slots[field]].get(record, &self.scratch)
    }

    #[inline(always)]
    fn parse(&mut self, record: &[u8], key: Option<&[u8]>) -> bool {
        self.scratch.truncate(self.facts_len);
        self.plan.fill(record, key, &mut self.spans, &mut self.scratch)
    }

    #[inline]
    fn holds_greps(&self, record: &[u8]) -> bool {
        self.query.greps.iter().all(|text| text.find(record).is_some())
    }

    #[inline]
    fn is_admitted(&self, record: &[u8]) -> bool {
        self.query.literal.as_ref().is_none_or(|literal| literal.admits(record))
    }

    /// Whether `line` is no record. A `#Fields:` line takes effect here.
    #[inline]
    fn skips(&mut self, line: &[u8]) -> bool {
        let ignored = self.query.ignores(line);
        if ignored
            && let Some(names) = self.query.kind.names_in(line)
            && self.use_names(Some(names)).is_ok()
        {
            self.write_facts();
        }
        ignored
    }

    #[inline(always)]
    fn note(&mut self, record: &[u8], valid: bool, selected: bool) {
        self.tally.parsed += 1;
        self.tally.selected_any |= selected;
        self.tally.invalid += u64::from(!valid);
        for (&slot, field) in self.plan.slots.iter().zip(&mut self.tally.fields) {
            if self.spans[slot].is_missing() {
                field.note_missing(self.spans[slot], selected);
            }
        }
        if !self.unproven.is_empty() {
            self.look_for_numbers(record);
        }
    }

    #[cold]
    fn look_for_numbers(&mut self, record: &[u8]) {
        for &field in &self.unproven {
            self.tally.fields[field].held_number = self.is_number(field, record);
        }
        self.unproven.retain(|&field| !self.tally.fields[field].held_number);
    }

    fn is_number(&self, field: usize, record: &[u8]) -> bool {
        self.value(field, record).and_then(Sum::parse).is_some()
    }

    /// Takes `record` into the sample, and if it doesn't fit, guesses at its real format.
    #[inline(never)]
    fn examine(&mut self, record: &[u8], valid: bool) {
        self.sample_left -= 1;
        self.tally.sampled += 1;
        let undivided = self.plan.divides_records()
            && self.query.kind.separator().is_some_and(|separator| match separator {
                [byte] => memchr::memchr(*byte, record).is_none(),
                _ => memmem::find(record, separator).is_none(),
            });
        self.tally.undivided += u64::from(undivided);
        for (field, _) in self.tests.iter().filter(|(_, test)| test.text_bound().is_some()) {
            // Logs write these where a number is missing.
            if !matches!(self.value(*field, record), None | Some(b"" | b"-")) {
                let is_number = self.is_number(*field, record);
                self.tally.fields[*field].sampled_number |= is_number;
                self.tally.fields[*field].sampled_text |= !is_number;
            }
        }
        let is_not_number = |(field, test): &(usize, Test)| {
            test.compares_numbers() && !self.is_number(*field, record)
        };
        let fits = valid
            && !undivided
            && self.plan.slots.iter().all(|&slot| self.spans[slot] != Span::ABSENT)
            && !self.tests.iter().any(is_not_number);
        let all_fit = fits && self.guesses_left == GUESSES;
        if all_fit && self.plan.slots.iter().all(|&slot| !self.spans[slot].is_missing()) {
            self.sample_left = self.sample_left.saturating_sub(FIT_WORTH - 1);
        } else if !fits && self.guesses_left > 0 && !record.is_empty() {
            self.guesses_left -= 1;
            self.tally.note_misfit(record);
        }
    }

    /// Makes the plan fit a header or `#Fields:` line, unless it does already.
    fn use_names(&mut self, line: Option<&[u8]>) -> Result<(), Error> {
        if self.names.as_deref() == line || self.query.fields.is_empty() {
            return Ok(());
        }
        self.plan = match line {
            Some(line) => plan_for(&self.query, line)?,
            None => self.query.plan.clone(),
        };
        self.names = line.map(<[u8]>::to_vec);
        self.spans.resize(self.plan.slot_count, Span::ABSENT);
        Ok(())
    }

    fn write_facts(&mut self) {
        let file = FileFacts { path: &self.path, modified: self.modified };
        self.scratch.clear();
        for (slot, fact) in &self.plan.facts {
            self.spans[*slot] = fact.write(&file, &mut self.scratch);
        }
        self.facts_len = self.scratch.len();
    }
}

fn plan_for(query: &Compiled, line: &[u8]) -> Result<Plan, Error> {
    let kind = &query.kind;
    let error = |cause| Error::Header {
        cause,
        header: printable(line, 1000),
        hint: header_advice(line, kind),
    };
    // The columns of a W3C log change over time, so a name may rightly be absent for a while.
    let (names, strict) = match kind {
        Kind::W3c => (Some(Names::of_directive(line)), false),
        _ => (Names::of_header(kind, line), true),
    };
    let names = names.ok_or_else(|| error(format!("the first record is {}", kind.fault())))?;
    Plan::new(kind, &query.fields, &names, strict).map_err(|unresolved| error(unresolved.cause()))
}
