//! Columns between separators, with no quoting.

use fearless_simd::Simd;
use memchr::memmem::Finder;

use super::scan::{BLOCK, Marks, Text};
use crate::span::Span;

/// Marks the separators, at least as far as the one that ends column `last`.
#[inline(always)]
pub(super) fn mark<S: Simd>(text: Text<'_, S>, separator: u8, last: usize, marks: &mut Marks) {
    marks.clear();
    let mut at = 0;
    while at < text.bytes.len() && marks.len() <= last {
        marks.push(text.simd, at, text.block(at).equal(separator));
        at += BLOCK;
    }
}

/// Takes `columns` from between marked separators.
#[inline(always)]
pub(super) fn pick(marks: &Marks, record: &[u8], columns: &[usize], spans: &mut [Span]) {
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

/// Takes `columns` from between separators of several bytes.
pub(super) fn read_long(
    separator: &Finder<'_>,
    record: &[u8],
    columns: &[usize],
    spans: &mut [Span],
) {
    let mut start = 0;
    let mut all = separator
        .find_iter(record)
        .chain([record.len()])
        .map(|end| Span::new(std::mem::replace(&mut start, end + separator.needle().len()), end));
    let mut next = 0;
    for (span, &column) in spans.iter_mut().zip(columns) {
        *span = all.nth(column - next).unwrap_or(Span::ABSENT);
        next = column + 1;
    }
}
