use serde::{Deserialize, Serialize};

use crate::guess::Guess;
use crate::span::Span;

/// How much of a record is shown as an example.
pub(crate) const EXAMPLE_LEN: usize = 160;

/// What parsers could not read, for [`Selection::review`](crate::Selection::review).
///
/// Tallies merge to the same result in any order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub(crate) parsed: u64,
    pub(crate) invalid: u64,
    pub(crate) selected_any: bool,
    pub(crate) sampled: u64,
    /// Sampled records without the format's separator.
    pub(crate) undivided: u64,
    pub(crate) fields: Vec<FieldTally>,
    /// What the sampled records that didn't fit looked like, in order, with how many did.
    pub(crate) votes: Vec<(Option<Guess>, u64)>,
    /// The start of the least of those records, by bytes.
    pub(crate) example: Option<Vec<u8>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FieldTally {
    pub(crate) absent: u64,
    pub(crate) null: u64,
    pub(crate) no_parameter: u64,
    /// Selected records that had no value, for any of those reasons.
    pub(crate) missing_in_rows: u64,
    pub(crate) held_number: bool,
    /// What the sampled records held, if the field is ordered by bytes.
    pub(crate) sampled_number: bool,
    pub(crate) sampled_text: bool,
}

impl Tally {
    pub(crate) fn new(fields: usize) -> Tally {
        Tally { fields: vec![FieldTally::default(); fields], ..Tally::default() }
    }

    /// Adds a tally from another parser of the same selection.
    pub fn merge(&mut self, other: &Tally) {
        self.parsed += other.parsed;
        self.invalid += other.invalid;
        self.selected_any |= other.selected_any;
        self.sampled += other.sampled;
        self.undivided += other.undivided;
        self.fields.resize(self.fields.len().max(other.fields.len()), FieldTally::default());
        for (ours, theirs) in self.fields.iter_mut().zip(&other.fields) {
            ours.absent += theirs.absent;
            ours.null += theirs.null;
            ours.no_parameter += theirs.no_parameter;
            ours.missing_in_rows += theirs.missing_in_rows;
            ours.held_number |= theirs.held_number;
            ours.sampled_number |= theirs.sampled_number;
            ours.sampled_text |= theirs.sampled_text;
        }
        for &(guess, votes) in &other.votes {
            self.vote(guess, votes);
        }
        if let Some(example) = &other.example {
            self.offer_example(example);
        }
    }

    pub(crate) fn note_misfit(&mut self, record: &[u8]) {
        self.vote(Guess::of(record), 1);
        self.offer_example(&record[..record.len().min(EXAMPLE_LEN + 1)]);
    }

    fn vote(&mut self, guess: Option<Guess>, votes: u64) {
        match self.votes.binary_search_by_key(&guess, |&(guess, _)| guess) {
            Ok(at) => self.votes[at].1 += votes,
            Err(at) => self.votes.insert(at, (guess, votes)),
        }
    }

    fn offer_example(&mut self, record: &[u8]) {
        if self.example.as_deref().is_none_or(|known| record < known) {
            self.example = Some(record.to_vec());
        }
    }
}

impl FieldTally {
    pub(crate) fn note_missing(&mut self, span: Span, selected: bool) {
        self.missing_in_rows += u64::from(selected);
        match span {
            Span::NULL => self.null += 1,
            Span::NO_PARAMETER => self.no_parameter += 1,
            _ => self.absent += 1,
        }
    }
}
