//! The suffixes that narrow a field: `?id` and `:13`.

use memchr::memmem::Finder;
use percent_encoding::percent_decode;

use crate::span::Span;

#[derive(Debug, Clone)]
pub(crate) enum Step {
    /// Finds the parameter's name with its `=`.
    Parameter(Box<Finder<'static>>),
    Prefix(usize),
}

impl Step {
    /// Splits the last step off a field's text.
    pub(crate) fn split_last(text: &str) -> Option<(&str, Step)> {
        let split = |mark| text.rsplit_once(mark).filter(|(a, b)| !a.is_empty() && !b.is_empty());
        if let Some((rest, digits)) = split(':')
            && let Some(count) = whole_number(digits)
        {
            return Some((rest, Step::Prefix(count)));
        }
        let (rest, name) = split('?')?;
        Some((rest, Step::Parameter(Box::new(Finder::new(&format!("{name}=")).into_owned()))))
    }

    /// Applies `steps` in turn. A missing value stays as it is.
    pub(crate) fn apply(steps: &[Step], span: Span, record: &[u8], scratch: &mut Vec<u8>) -> Span {
        steps.iter().fold(span, |span, step| match (step, span.get(record, scratch)) {
            (_, None) => span,
            (Step::Prefix(count), Some(text)) => span.part(0, prefix_len(text, *count)),
            (Step::Parameter(name), Some(text)) => match find_parameter(name, text) {
                None => Span::NO_PARAMETER,
                Some((start, end)) if !text[start..end].contains(&b'%') => span.part(start, end),
                Some((start, end)) => percent_decoded(span.part(start, end), record, scratch),
            },
        })
    }
}

/// The number that `digits` spells, with no sign.
pub(crate) fn whole_number(digits: &str) -> Option<usize> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// The bytes in the first `count` characters. A byte that isn't UTF-8 is one character.
fn prefix_len(text: &[u8], count: usize) -> usize {
    let head = &text[..count.min(text.len())];
    if head.is_ascii() {
        return head.len();
    }
    let widths = text.utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().map(char::len_utf8).chain(chunk.invalid().iter().map(|_| 1))
    });
    widths.take(count).sum()
}

fn find_parameter(name: &Finder<'_>, text: &[u8]) -> Option<(usize, usize)> {
    // A field may be a bare query string, as in W3C logs.
    let at = name.find_iter(text).find(|&at| at == 0 || matches!(text[at - 1], b'?' | b'&'))?;
    let start = at + name.needle().len();
    let len = text[start..].iter().position(|byte| matches!(byte, 0..=b' ' | b'&' | b'#' | b'"'));
    Some((start, len.map_or(text.len(), |len| start + len)))
}

fn percent_decoded(span: Span, record: &[u8], scratch: &mut Vec<u8>) -> Span {
    // The text may itself lie in `scratch`, so room is made first and then split off.
    let (used, room) = (scratch.len(), span.end - span.start);
    let target = Span::written(scratch, |scratch| scratch.resize(used + room, 0));
    let (earlier, out) = scratch.split_at_mut(used);
    let mut len = 0;
    for byte in percent_decode(span.get(record, earlier).unwrap_or_default()) {
        out[len] = byte;
        len += 1;
    }
    target.part(0, len)
}
