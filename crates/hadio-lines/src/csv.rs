//! Where a CSV record ends. A quote opens only at the start of a field, blanks aside, and `""`
//! inside is a quote.

use memchr::{memchr, memrchr};

use crate::delimiter::{Span, line};

/// `None` if the record is unfinished, or [has a stray quote](has_stray_quote).
pub(crate) fn record(text: &[u8], start: usize, separator: u8) -> Option<Span> {
    let mut from = start;
    let mut quoted = false;
    loop {
        let span = line(text, start, from)?;
        let content = &text[from..span.content_end];
        if quoted && closes_within_a_field(content, separator) {
            return None;
        }
        quoted = ends_quoted(content, quoted, separator);
        if !quoted {
            return Some(span);
        }
        from = span.end;
    }
}

/// Whether a quote in the unfinished `record` takes in later lines, and is then never closed or is
/// closed by another field's quote. Those lines were probably records of their own.
pub(crate) fn has_stray_quote(record: &[u8], separator: u8, more: bool) -> bool {
    let (mut from, mut quoted) = (0, false);
    while from < record.len() {
        let last = (!more).then_some(Span::unterminated(record, from));
        let Some(span) = line(record, from, from).or(last) else { return false };
        let content = &record[from..span.content_end];
        if quoted && closes_within_a_field(content, separator) {
            return true;
        }
        quoted = ends_quoted(content, quoted, separator);
        from = span.end;
    }
    !more && quoted && line(record.trim_ascii_end(), 0, 0).is_some()
}

/// Whether text follows the closing quote in a line that starts within quotes.
fn closes_within_a_field(mut line: &[u8], separator: u8) -> bool {
    while let Some(at) = memchr(b'"', line) {
        match &line[at + 1..] {
            [b'"', rest @ ..] => line = rest,
            rest => return !is_at_edge(rest.iter(), separator),
        }
    }
    false
}

/// Whether only blanks come before a separator or the end.
fn is_at_edge<'a>(mut bytes: impl Iterator<Item = &'a u8>, separator: u8) -> bool {
    bytes.find(|&&byte| byte == separator || byte != b' ').is_none_or(|&byte| byte == separator)
}

fn ends_quoted(line: &[u8], mut quoted: bool, separator: u8) -> bool {
    let Some(last) = memrchr(b'"', line) else { return quoted };
    // After an ordinary byte a lone quote closes a field or is data, so the earlier ones don't matter.
    if last > 0 && !matches!(line[last - 1], b'"' | b' ') && line[last - 1] != separator {
        return false;
    }
    let mut from = 0;
    while let Some(at) = memchr(b'"', &line[from..]).map(|found| from + found) {
        from = at + 1;
        if !quoted {
            quoted = is_at_edge(line[..at].iter().rev(), separator);
        } else if line.get(from) == Some(&b'"') {
            from += 1;
        } else {
            quoted = false;
        }
    }
    quoted
}
