//! `key=value` pairs between blanks. A value may be quoted, with JSON's escapes.

use fearless_simd::Simd;

use super::scan::Text;
use crate::json_escape::unescape_json;
use crate::span::Span;

#[inline(always)]
pub(super) fn read<S: Simd>(
    text: Text<'_, S>,
    keys: &[String],
    spans: &mut [Span],
    scratch: &mut Vec<u8>,
) -> Option<()> {
    let record = text.bytes;
    spans.fill(Span::ABSENT);
    let first = text.skip_blanks(0);
    let mut at = first;
    while at < record.len() {
        let key_end = text.find(at, [b'=', b' ', b'\t', b'"']);
        let (value, end, has_escapes) = match record[key_end..] {
            _ if key_end == at => return None,
            [b'=', b'"', ..] => {
                let (close, has_escapes) = text.closing_quote(key_end + 2);
                let ([b'"'] | [b'"', b' ' | b'\t', ..]) = record[close..] else { return None };
                (Span::new(key_end + 2, close), close + 1, has_escapes)
            }
            [b'=', ..] => {
                let end = text.find(key_end + 1, [b' ', b'\t']);
                (Span::new(key_end + 1, end), end, false)
            }
            [b'"', ..] => return None,
            // A key may stand alone, but a line that starts so is prose or a stack trace.
            _ if at == first => return None,
            _ => (Span::new(key_end, key_end), key_end, false),
        };
        for (span, key) in spans.iter_mut().zip(keys) {
            if key.as_bytes() == &record[at..key_end] && *span == Span::ABSENT {
                *span = match has_escapes {
                    true => Span::written(scratch, |out| {
                        unescape_json(&record[value.start..value.end], out)
                    }),
                    false => value,
                };
            }
        }
        at = text.skip_blanks(end);
    }
    Some(())
}
