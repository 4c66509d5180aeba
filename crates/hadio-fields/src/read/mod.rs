//! One reader for each format. A reader finds the wanted fields of a record, as spans.

pub(crate) mod combined;
mod csv;
mod json;
mod logfmt;
mod scan;
mod separated;
mod space;

use fearless_simd::{Level, dispatch};
use memchr::memmem::Finder;
use regex::bytes::{CaptureLocations, Regex};

use self::scan::{Marks, Text};
use crate::format::Kind;
use crate::span::Span;

#[derive(Debug, Clone)]
pub(crate) struct Reader {
    method: Method,
    /// The wanted columns, from 0 and ascending, one for each span.
    columns: Vec<usize>,
    marks: Marks,
    level: Level,
}

#[derive(Debug, Clone)]
enum Method {
    Byte(u8),
    Bytes(Box<Finder<'static>>),
    Hive,
    Csv(u8),
    Space,
    Combined,
    W3c { width: usize },
    Json(json::Paths),
    Logfmt(Vec<String>),
    Regex(Regex, CaptureLocations),
}

impl Reader {
    /// A reader of `columns` or of `keys`, as the format has them. `width` is how many columns
    /// have names.
    pub(crate) fn new(kind: &Kind, columns: Vec<usize>, keys: &[&str], width: usize) -> Reader {
        let method = match kind {
            Kind::Separated(separator) => match separator[..] {
                [byte] => Method::Byte(byte),
                _ => Method::Bytes(Box::new(Finder::new(separator).into_owned())),
            },
            Kind::Hive => Method::Hive,
            Kind::Csv(separator) => Method::Csv(*separator),
            Kind::Space => Method::Space,
            Kind::Combined => Method::Combined,
            Kind::W3c => Method::W3c { width },
            Kind::Json => Method::Json(json::Paths::new(keys)),
            Kind::Logfmt => Method::Logfmt(keys.iter().map(|&key| key.to_owned()).collect()),
            Kind::Regex(regex) => Method::Regex(regex.clone(), regex.capture_locations()),
        };
        Reader { method, columns, marks: Marks::default(), level: Level::new() }
    }

    /// Sets every span. If the record is invalid, they are all absent and the result is false.
    #[inline]
    pub(crate) fn read(
        &mut self,
        record: &[u8],
        spans: &mut [Span],
        scratch: &mut Vec<u8>,
    ) -> bool {
        // Marks are 32 bits wide.
        let valid = u32::try_from(record.len()).is_ok()
            && match self.method {
                Method::Byte(separator) => self.read_separated(separator, record, spans),
                _ => self.read_other(record, spans, scratch),
            };
        if !valid {
            spans.fill(Span::ABSENT);
        }
        valid
    }

    #[inline]
    fn read_separated(&mut self, separator: u8, record: &[u8], spans: &mut [Span]) -> bool {
        let Reader { columns, marks, level, .. } = self;
        let last = columns.last().copied().unwrap_or(0);
        dispatch!(*level, simd => separated::mark(Text::new(simd, record, &mut None), separator, last, marks));
        separated::pick(marks, record, columns, spans);
        true
    }

    fn read_other(&mut self, record: &[u8], spans: &mut [Span], scratch: &mut Vec<u8>) -> bool {
        let Reader { method, columns, marks, level } = self;
        // Runs a reader that is compiled once for each instruction set.
        macro_rules! vectorised {
            ($read:path, $($argument:expr),*) => {
                dispatch!(*level, simd => $read(Text::new(simd, record, &mut None), $($argument),*))
            };
        }
        match method {
            &mut Method::Byte(separator) => return self.read_separated(separator, record, spans),
            Method::Bytes(separator) => separated::read_long(separator, record, columns, spans),
            Method::Hive => {
                self.read_separated(1, record, spans);
                for span in spans.iter_mut().filter(|span| span.get(record, &[]) == Some(br"\N")) {
                    *span = Span::NULL;
                }
            }
            Method::Csv(separator) => {
                let last = columns.last().copied().unwrap_or(0);
                if !vectorised!(csv::mark, *separator, last, marks) {
                    return false;
                }
                separated::pick(marks, record, columns, spans);
                spans.iter_mut().for_each(|span| csv::unquote(span, record, scratch));
            }
            Method::Space => _ = vectorised!(space::read, false, columns, spans, scratch),
            Method::Combined => {
                return vectorised!(combined::read, columns, spans, scratch).is_some();
            }
            // CloudFront separates with tabs, and IIS with blanks.
            &mut Method::W3c { width } => {
                if memchr::memchr(b'\t', record).is_none() {
                    return vectorised!(space::read, true, columns, spans, scratch) == width;
                }
                vectorised!(separated::mark, b'\t', width, marks);
                separated::pick(marks, record, columns, spans);
                return marks.as_slice().len() + 1 == width;
            }
            Method::Json(paths) => {
                return vectorised!(json::mark_quotes, marks).is_some_and(|escaped| {
                    json::read(paths, record, marks.as_slice(), escaped, spans, scratch)
                });
            }
            Method::Logfmt(keys) => {
                return vectorised!(logfmt::read, keys, spans, scratch).is_some();
            }
            Method::Regex(regex, groups) => {
                if regex.captures_read(groups, record).is_none() {
                    return false;
                }
                for (span, column) in spans.iter_mut().zip(columns) {
                    *span = groups.get(*column + 1).map_or(Span::NULL, |(a, b)| Span::new(a, b));
                }
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_instruction_set_reads_as_the_best_one_does() {
        let mut random = fastrand::Rng::with_seed(7);
        for (kind, start, piece, end) in [
            (Kind::Separated(b",".to_vec()), "", "x,", ""),
            (Kind::Csv(b','), "", r#""x,""",x,"#, ""),
            (Kind::Space, "", r#"x [x] "x\"" "#, ""),
            (Kind::Logfmt, "", r#"x1=x x2="x" "#, "a=1 b=2"),
            (Kind::Json, "{", r#""x":"x\\","#, r#""a":1,"b":2}"#),
        ] {
            let mut best = Reader::new(&kind, vec![1, 8], &["a", "b"], 0);
            let mut baseline = Reader { level: Level::baseline(), ..best.clone() };
            for _ in 0..200 {
                let piece = piece.replace('x', &"x".repeat(random.usize(..20)));
                let record = [start, &piece.repeat(random.usize(9..20)), end].concat();
                let [a, b] = [&mut best, &mut baseline].map(|reader| {
                    let mut spans = [Span::ABSENT; 2];
                    reader.read(record.as_bytes(), &mut spans, &mut Vec::new());
                    spans
                });
                assert!(a == b && !a[1].is_missing(), "{record}");
            }
        }
    }
}
