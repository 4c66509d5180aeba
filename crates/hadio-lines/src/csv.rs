//! Where a CSV record ends. A quote opens only at the start of a field, and `""` inside is a quote.

use memchr::{memchr, memrchr};

use crate::delimiter::{Span, line};

pub(crate) fn record(text: &[u8], start: usize, separator: u8) -> Option<Span> {
    let mut from = start;
    let mut quoted = false;
    loop {
        let span = line(text, start, from)?;
        quoted = ends_quoted(&text[from..span.content_end], quoted, separator);
        if !quoted {
            return Some(span);
        }
        from = span.end;
    }
}

fn ends_quoted(line: &[u8], mut quoted: bool, separator: u8) -> bool {
    let Some(last) = memrchr(b'"', line) else { return quoted };
    // After an ordinary byte a lone quote closes a field or is data, so the earlier ones don't matter.
    if last > 0 && line[last - 1] != b'"' && line[last - 1] != separator {
        return false;
    }
    let mut from = 0;
    while let Some(at) = memchr(b'"', &line[from..]).map(|found| from + found) {
        from = at + 1;
        if !quoted {
            quoted = at == 0 || line[at - 1] == separator;
        } else if line.get(from) == Some(&b'"') {
            from += 1;
        } else {
            quoted = false;
        }
    }
    quoted
}
