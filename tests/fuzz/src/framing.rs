//! Runs of chunks: Hadoop's block framing, its look-alikes, and lzop.

use hadio_codec::Codec;

use crate::choices::Choices;
use crate::{REGISTRY, decoding};

/// More than a cutter puts in one piece, stored or decoded.
const SEVERAL_PIECES: usize = 1 << 20;

pub(crate) fn check_blocks(input: &[u8]) {
    let names = ["snappy", "lz4", "lzo", "snappy-framed", "snappy-java", "lz4-frame", "lz4-java"];
    check(&names, input);
}

pub(crate) fn check_lzop(input: &[u8]) {
    check(&["lzop"], input);
}

fn check(codec_names: &[&str], input: &[u8]) {
    let Some((file, choices)) = Choices::split(input) else { return };
    let detected = REGISTRY.detect(b"part-0", file, true);
    REGISTRY.detect(b"part-0.snappy", &file[..choices.points(file)[1]], false);

    for name in codec_names {
        let codec = &**REGISTRY.require(name).unwrap();
        let plain = decoding::check(codec, file, choices);
        let is_sound = plain.end.is_ok() && !plain.is_too_long();
        if is_sound && choices.mode == u8::MAX && detected.is_some_and(|it| it.name() == *name) {
            check_joined(codec, file, &plain.text, choices);
        }
    }
}

/// Joins enough copies of a sound file for it to be cut into pieces, and then a part of one.
fn check_joined(codec: &dyn Codec, file: &[u8], text: &[u8], choices: Choices) {
    let copies = SEVERAL_PIECES / file.len().max(text.len()) + 1;
    let joined = [&file.repeat(copies), &file[..choices.points(file)[0]]].concat();
    let found = decoding::check(codec, &joined, choices);
    assert!(found.text.starts_with(&text.repeat(copies)), "joined streams give joined texts");
}
