//! The escapes of JSON strings, which logfmt uses too.

use crate::escape::hex;

/// Which characters a text holds. DEL and all beyond ASCII count as one.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct CharSet(u128);

impl CharSet {
    pub(crate) const ALL: CharSet = CharSet(u128::MAX);

    pub(crate) fn of(text: &[u8]) -> CharSet {
        let mut set = CharSet::default();
        text.iter().for_each(|&byte| set.insert(byte.into()));
        set
    }

    #[inline]
    pub(crate) fn insert(&mut self, character: char) {
        self.0 |= 1 << u32::from(character).min(127);
    }

    #[inline]
    pub(crate) fn contains(self, character: char) -> bool {
        self.0 >> u32::from(character).min(127) & 1 == 1
    }

    #[inline]
    pub(crate) fn meets(self, other: CharSet) -> bool {
        self.0 & other.0 != 0
    }
}

/// The character and the length of the JSON escape that `text` starts with, backslash included.
#[inline]
pub(crate) fn json_escape(text: &[u8]) -> Option<(char, usize)> {
    let character = match *text.get(1)? {
        byte @ (b'"' | b'\\' | b'/') => char::from(byte),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => {
            let first = hex(&text[2..], 4)? as u16;
            let second = text[6..].strip_prefix(br"\u").and_then(|digits| hex(digits, 4));
            let decoded = char::decode_utf16([first, second.unwrap_or(0) as u16]).next()?;
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, 6 * character.len_utf16()));
        }
        _ => return None,
    };
    Some((character, 2))
}

/// Appends `text` with its JSON escapes decoded. Any other backslash stays.
pub(crate) fn unescape_json(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(b'\\', text) {
        let (character, len) = json_escape(&text[at..]).unwrap_or(('\\', 1));
        out.extend_from_slice(&text[..at]);
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        text = &text[at + len..];
    }
    out.extend_from_slice(text);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surrogates_pair_up_or_are_replaced() {
        let mut out = Vec::new();
        unescape_json(br"\ud83d\ude00 \ud83d\u0041 \ude00 \q", &mut out);
        assert_eq!(out, "😀 \u{fffd}A \u{fffd} \\q".as_bytes());
    }
}
