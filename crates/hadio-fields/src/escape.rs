//! Backslash escapes: in flags, in tab-separated output and in JSON strings.

use crate::Error;

/// Appends `bytes` with tab, CR, LF and backslash written as `\t`, `\r`, `\n` and `\\`.
#[inline]
pub fn escape_into(bytes: &[u8], out: &mut Vec<u8>) {
    // Without an early exit, this check is vectorised.
    if !bytes.iter().fold(false, |found, &byte| found | (byte <= b'\r') | (byte == b'\\')) {
        return out.extend_from_slice(bytes);
    }
    for &byte in bytes {
        match byte {
            b'\t' => out.extend_from_slice(br"\t"),
            b'\r' => out.extend_from_slice(br"\r"),
            b'\n' => out.extend_from_slice(br"\n"),
            b'\\' => out.extend_from_slice(br"\\"),
            _ => out.push(byte),
        }
    }
}

/// The bytes that a flag's text stands for, where `\n`, `\t`, `\r`, `\\` and `\xNN` are escapes.
pub fn unescape_flag(text: &[u8]) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    loop {
        let (byte, len) = match rest {
            [] => return Ok(bytes),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', b'x', digits @ ..] if let Some(byte) = hex(digits, 2) => (byte as u8, 4),
            [b'\\', ..] => {
                return Err(Error::usage("escape in", text, r"use \n, \t, \r, \\ or \xNN"));
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
}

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

/// The value of the `count` hexadecimal digits that `text` starts with.
pub(crate) fn hex(text: &[u8], count: usize) -> Option<u32> {
    let mut digits = text.get(..count)?.iter();
    digits.try_fold(0, |value, &digit| Some(value << 4 | char::from(digit).to_digit(16)?))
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
    fn every_byte_survives_escaping() {
        let bytes: Vec<u8> = (0..=255).collect();
        let mut escaped = Vec::new();
        escape_into(&bytes, &mut escaped);
        assert!(!escaped.iter().any(|byte| b"\t\r\n".contains(byte)));
        assert_eq!(unescape_flag(&escaped).unwrap(), bytes);
    }

    #[test]
    fn flags_take_hex_and_refuse_unknown_escapes() {
        assert_eq!(unescape_flag(br"a\x01\xfF").unwrap(), b"a\x01\xff");
        for text in [r"\", r"\q", r"\x1", r"\x+1", r"\001"] {
            assert!(unescape_flag(text.as_bytes()).is_err(), "{text}");
        }
    }

    #[test]
    fn surrogates_pair_up_or_are_replaced() {
        let mut out = Vec::new();
        unescape_json(br"\ud83d\ude00 \ud83d\u0041 \ude00 \q", &mut out);
        assert_eq!(out, "😀 \u{fffd}A \u{fffd} \\q".as_bytes());
    }
}
