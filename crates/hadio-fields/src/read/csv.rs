//! CSV as in RFC 4180, and as people type it: blanks may stand round a quoted column, and a quote
//! within an unquoted one is an ordinary byte.

use fearless_simd::Simd;

use super::scan::{BLOCK, Marks, Text, between};
use crate::span::Span;

/// Takes the values of `columns`, and says whether the record is valid.
#[inline(always)]
pub(super) fn read<S: Simd>(
    text: Text<'_, S>,
    separator: u8,
    columns: &[usize],
    marks: &mut Marks,
    spans: &mut [Span],
    scratch: &mut Vec<u8>,
) -> bool {
    if !mark(text, separator, columns.last().copied().unwrap_or(0), marks) {
        return false;
    }
    pick(marks, text.bytes, columns, spans);
    spans.iter_mut().for_each(|span| unquote(span, text.bytes, scratch));
    true
}

/// Marks the separators outside quotes, at least as far as the one that ends column `last`.
/// Returns false if a quote anywhere is left open, or is followed by more text.
#[inline(always)]
fn mark<S: Simd>(text: Text<'_, S>, separator: u8, last: usize, marks: &mut Marks) -> bool {
    marks.clear();
    // Each carries the last bit of one block into the next.
    let (mut inside, mut may_open, mut just_closed) = (false, 1, 0);
    let (mut at, mut misplaced) = (0, 0);
    while at < text.bytes.len() {
        let block = text.block(at);
        let (quotes, separators) = (block.equal(b'"'), block.equal(separator));
        let edges = quotes | separators;
        let mut quoted = if inside { u64::MAX } else { 0 };
        if quotes | just_closed != 0 {
            quoted = between(quotes, inside);
            // A doubled quote passes as one that closes and one that opens.
            let (opening, closing) = (quotes & quoted, quotes & !quoted);
            misplaced |= opening & !(edges << 1 | may_open);
            misplaced |= (closing << 1 | just_closed) & !edges & block.within;
            (inside, just_closed) = (quoted >> 63 == 1, closing >> 63);
        }
        may_open = edges >> 63;
        if marks.len() <= last {
            marks.push(text.simd, at, separators & !quoted);
        }
        at += BLOCK;
    }
    if misplaced == 0 { !inside } else { mark_bytewise(text.bytes, separator, last, marks) }
}

/// The same for records with stray quotes, where quotes don't simply alternate.
#[cold]
fn mark_bytewise(record: &[u8], separator: u8, last: usize, marks: &mut Marks) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Start,
        Bare,
        Quoted,
        Closed,
        Trailing,
    }
    marks.clear();
    let mut state = State::Start;
    for (at, &byte) in record.iter().enumerate() {
        state = match (state, byte) {
            (State::Quoted, b'"') => State::Closed,
            (State::Quoted, _) | (State::Start | State::Closed, b'"') => State::Quoted,
            _ if byte == separator => {
                marks.push_in_batches::<1>(at, u64::from(marks.len() <= last));
                State::Start
            }
            (State::Start, b' ') => State::Start,
            (State::Closed | State::Trailing, b' ') => State::Trailing,
            (State::Closed | State::Trailing, _) => return false,
            _ => State::Bare,
        };
    }
    state != State::Quoted
}

/// Takes `columns` from between marked separators.
#[inline(always)]
fn pick(marks: &Marks, record: &[u8], columns: &[usize], spans: &mut [Span]) {
    let marks = marks.as_slice();
    for (span, &column) in spans.iter_mut().zip(columns) {
        let end = marks.get(column).map_or(record.len(), |&mark| mark as usize);
        *span = match column.checked_sub(1).map(|before| marks.get(before)) {
            None => Span::new(0, end),
            Some(Some(&mark)) => Span::new(mark as usize + 1, end),
            Some(None) => Span::ABSENT,
        };
    }
}

/// Narrows a column of a valid record to its value.
#[inline]
fn unquote(span: &mut Span, record: &[u8], scratch: &mut Vec<u8>) {
    let Some(column @ [b'"' | b' ', ..]) = span.get(record, &[]) else { return };
    let blanks = column.iter().take_while(|&&byte| byte == b' ').count();
    let [b'"', inner @ .., b'"'] = column[blanks..].trim_ascii_end() else { return };
    if memchr::memchr(b'"', inner).is_none() {
        *span = span.part(blanks + 1, blanks + 1 + inner.len());
        return;
    }
    *span = Span::written(scratch, |out| {
        // Every other piece is the second quote of a pair.
        inner.split_inclusive(|&byte| byte == b'"').step_by(2).for_each(|piece| out.extend(piece));
    });
}
