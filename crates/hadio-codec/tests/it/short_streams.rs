//! The many tiny zlib streams of a RECORD SequenceFile.

use std::io::Read;

use hadio_conf::Configuration;

use crate::support::*;

#[test]
fn one_encoder_writes_streams_of_every_short_length() {
    let mut encoder = codec("deflate").encoder(&Configuration::new()).unwrap();
    let every_byte: Vec<u8> = (0..=255).collect();
    let texts = (0..100).flat_map(|len| [noise(len), log(len), vec![b'a'; len]]);
    for text in texts.chain(every_byte.chunks(16).map(Vec::from)) {
        for write_len in [1, 40, 100] {
            let (mut stored, mut found) = (Vec::new(), Vec::new());
            text.chunks(write_len).for_each(|part| encoder.write(part, &mut stored).unwrap());
            encoder.finish(&mut stored).unwrap();
            flate2::read::ZlibDecoder::new(&stored[..]).read_to_end(&mut found).unwrap();
            assert_eq!(found, text);
        }
    }
}

#[test]
fn a_short_text_is_as_small_as_with_zlib() {
    let deflate = codec("deflate");
    assert_eq!(hex::encode(encode(&*deflate, b"hello")), "789ccb48cdc9c90700062c0215");
    assert!(encode(&*deflate, &[b'a'; 60]).len() < 20);
}
