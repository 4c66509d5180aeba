//! A group's fields as one key that is cheap to make.
//!
//! Each field but the last stands behind its length plus one, with 0 for a missing one. The last is
//! bare, so that a single field is its own key; `MARK` alone is a missing one, and a value that
//! starts with `MARK` gets another before it.

use hadio_fields::{Row, write_tsv};

use crate::shuffle::pairs::{put_number, take_number};

const MARK: u8 = 0xff;

/// The key of the first `fields` fields of `row`.
#[inline(always)]
pub(super) fn of<'a>(row: &Row<'a>, fields: usize, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    match row.get(0) {
        Some(value) if fields == 1 && is_bare(value) => value,
        _ => joined(row, fields, scratch),
    }
}

#[inline]
fn is_bare(value: &[u8]) -> bool {
    value.first() != Some(&MARK)
}

fn joined<'a>(row: &Row<'_>, fields: usize, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    let Some(last) = fields.checked_sub(1) else { return &[] };
    let value = row.get(last);
    scratch.clear();
    for field in (0..last).map(|index| row.get(index)) {
        put_number(scratch, field.map_or(0, |field| field.len() as u64 + 1));
        scratch.extend_from_slice(field.unwrap_or_default());
    }
    scratch.extend((!value.is_some_and(is_bare)).then_some(MARK));
    scratch.extend_from_slice(value.unwrap_or_default());
    scratch
}

pub(super) fn fields(mut key: &[u8], fields: usize) -> impl Iterator<Item = Option<&[u8]>> {
    (1..=fields).map(move |number| match key {
        _ if number < fields => {
            let len = take_number(&mut key)?.checked_sub(1)?;
            key.split_off(..usize::try_from(len).ok()?)
        }
        [MARK] => None,
        [MARK, value @ ..] | value => Some(value),
    })
}

/// Appends the key as it is printed: escaped fields between tabs, and `\N` for a missing one.
#[inline]
pub(super) fn print(key: &[u8], count: usize, out: &mut Vec<u8>) {
    write_tsv(fields(key, count), out);
}
