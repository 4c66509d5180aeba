//! Gzip and zlib: two wrappers round the same compression.

mod decode;
mod encode;
mod short;
mod tail;

use flate2::{Decompress, FlushDecompress, Status};

use crate::builtin::Builtin;
use crate::input::Tracked;
use crate::{Likeness, looks_like_text};
use decode::Inflater;
use encode::Deflating;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// The only compression method that either wrapper defines.
const METHOD: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wrapper {
    Gzip,
    Zlib,
}

pub(crate) const GZIP: Builtin = Builtin {
    aliases: &["gz"],
    class_names: &["org.apache.hadoop.io.compress.GzipCodec"],
    encoder: Some(|conf| Ok(Deflating::new(Wrapper::Gzip, conf)?.stream_encoder())),
    piece_encoding: Some(|conf| Ok(Box::new(Deflating::new(Wrapper::Gzip, conf)?))),
    ..Builtin::new(
        "gzip",
        ".gz",
        |head, _| Likeness::of_magic(head, GZIP_MAGIC),
        || Tracked::boxed(Inflater::new(Wrapper::Gzip)),
    )
};

pub(crate) const DEFAULT: Builtin = Builtin {
    aliases: &["zlib"],
    class_names: &["org.apache.hadoop.io.compress.DefaultCodec"],
    encoder: Some(|conf| Ok(Deflating::new(Wrapper::Zlib, conf)?.stream_encoder())),
    piece_encoding: Some(|conf| Ok(Box::new(Deflating::new(Wrapper::Zlib, conf)?))),
    ..Builtin::new("default", ".deflate", recognise_zlib, || {
        Tracked::boxed(Inflater::new(Wrapper::Zlib))
    })
};

/// The same format under a second class, which a SequenceFile's header must keep apart.
pub(crate) const DEFLATE: Builtin = Builtin {
    name: "deflate",
    aliases: &[],
    class_names: &["org.apache.hadoop.io.compress.DeflateCodec"],
    ..DEFAULT
};

fn starts_zlib_header(byte: u8) -> bool {
    byte & 0x8f == METHOD
}

/// Two bytes of header are weak evidence (`x^` is one), so the rest must inflate too.
fn recognise_zlib(head: &[u8], whole: bool) -> Likeness {
    const USUAL_FIRST_BYTE: u8 = 0x78;
    const PRESET_DICTIONARY: u8 = 0x20;
    /// Other data may inflate for a few bytes by chance, but hardly for this many.
    const TELLING_LEN: usize = 512;
    let (first, flags) = match *head {
        [USUAL_FIRST_BYTE] => return Likeness::Possible,
        [first, flags, ..] => (first, flags),
        _ => return Likeness::No,
    };
    if !starts_zlib_header(first)
        || u16::from_be_bytes([first, flags]) % 31 != 0
        || flags & PRESET_DICTIONARY != 0
    {
        return Likeness::No;
    }
    let mut inflate = Decompress::new(true);
    let mut out = [0; 4096];
    loop {
        let rest = &head[inflate.total_in() as usize..];
        match inflate.decompress(rest, &mut out, FlushDecompress::None) {
            Ok(Status::Ok) => {}
            Ok(Status::StreamEnd) => return Likeness::Sure,
            Ok(Status::BufError) => break,
            Err(_) => return Likeness::No,
        }
    }
    match looks_like_text(head, whole) {
        // A stream cut within a few bytes can pass for text, though hardly for a whole line.
        true if head.len() < TELLING_LEN && !head.ends_with(b"\n") => Likeness::Possible,
        true => Likeness::No,
        false if first == USUAL_FIRST_BYTE || head.len() >= TELLING_LEN => Likeness::Sure,
        false => Likeness::Possible,
    }
}
