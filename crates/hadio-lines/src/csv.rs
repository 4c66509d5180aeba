//! Where a CSV record ends. A quote opens only at the start of a field, blanks aside, and `""`
//! inside is a quote.

use memchr::{memchr, memrchr};

use crate::Index;
use crate::delimiter::{Span, line};

/// Whether no line of `text` ends within quotes, so that each is a record. That is the common case,
/// and finding it out is faster than finding the records one by one.
pub(crate) fn has_only_lines(text: &[u8], separator: u8) -> bool {
    if memchr(b'"', text).is_none() {
        return true;
    }
    let mut lines = Index::new(b"");
    lines.fill(text, 0, None);
    !lines
        .spans
        .iter()
        .any(|line| ends_quoted(&text[line.start..line.content_end], false, separator))
}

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

#[inline(always)]
fn ends_quoted(line: &[u8], quoted: bool, separator: u8) -> bool {
    let last = if line.ends_with(b"\"") { Some(line.len() - 1) } else { memrchr(b'"', line) };
    let Some(last) = last else { return quoted };
    // After an ordinary byte a lone quote closes a field or is data, so the earlier ones don't matter.
    let is_settled =
        last > 0 && !matches!(line[last - 1], b'"' | b' ') && line[last - 1] != separator;
    !is_settled && follow_quotes(line, quoted, separator)
}

fn follow_quotes(line: &[u8], mut quoted: bool, separator: u8) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_has_only_lines_if_its_records_are_its_lines() {
        let mut random = fastrand::Rng::with_seed(5);
        let pieces = ["a", ",", " ", "\"", "\"\"", "\n", "\r\n", "\r", ",\"b\"\n"];
        for _ in 0..5000 {
            let mut text = "a,\"b\"\n".repeat(random.choice([0, 3, 10]).unwrap());
            let plain = text.len();
            text.extend((0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]));
            text.push('\n');
            let text = text.as_bytes();
            let mut lines =
                std::iter::successors(line(text, plain, plain), |it| line(text, it.end, it.end));
            let expected = lines.all(|line| record(text, line.start, b',') == Some(line));
            assert_eq!(has_only_lines(text, b','), expected, "{}", text[plain..].escape_ascii());
        }
    }
}
