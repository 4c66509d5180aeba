//! The tuning keys.

use hadio_codec::{Encoder, unhonoured_keys};
use hadio_conf::Configuration;

use crate::support::*;

#[test]
fn levels_take_effect_however_they_are_spelled() {
    let text = log(150_000);
    let stored = |name: &str, key: &str, value: &str| {
        let stored = encode_with(&*codec(name), &conf(key, value), &text);
        assert!(decode(&*codec(name), &stored) == text);
        stored
    };
    let gzip = |level| stored("gzip", "zlib.compress.level", level);
    assert!(gzip("9") == gzip(" best_compression "));
    assert!(gzip("NO_COMPRESSION").len() > text.len() && gzip("1").len() > gzip("EIGHT").len());
    assert!(stored("bzip2", "bzip2.compress.blocksize", "1").starts_with(b"BZh1"));
    let zstd = |level| stored("zstd", "io.compression.codec.zstd.level", level).len();
    assert!(zstd("-5") > zstd("9"));
    let snappy = |size| stored("snappy", "io.compression.codec.snappy.buffersize", size);
    assert_eq!(snappy("64k")[..4], 54_582_u32.to_be_bytes());
}

#[test]
fn chunks_never_outgrow_a_default_hadoop_reader() {
    for (name, limit) in [("snappy", 218_422_u32), ("lz4", 261_100), ("lzo", 61_373)] {
        let conf = conf(&format!("io.compression.codec.{name}.buffersize"), "1m");
        assert_eq!(encode_with(&*codec(name), &conf, &log(270_000))[..4], limit.to_be_bytes());
        assert_eq!(unhonoured_keys(&conf).unwrap().len(), 1);
    }
}

#[test]
fn bad_and_ignored_values_are_named() {
    let bad = conf("zlib.compress.level", "10");
    let error = codec("gzip").encoder(&bad).err().unwrap().to_string();
    assert!(error.contains("zlib.compress.level") && error.contains("BEST_SPEED"), "{error}");
    assert!(unhonoured_keys(&bad).is_err());
    assert_eq!(unhonoured_keys(&Configuration::new()).unwrap(), []);
    assert_eq!(unhonoured_keys(&conf("zlib.compress.strategy", "default_strategy")).unwrap(), []);
    assert_eq!(
        unhonoured_keys(&conf("zlib.compress.strategy", "RLE")).unwrap()[0].key.name,
        "zlib.compress.strategy"
    );
}

#[test]
fn an_encoder_serves_one_stream_after_another_in_writes_of_any_size() {
    let stream = |encoder: &mut dyn Encoder, text: &[u8], write_len| {
        let mut stored = Vec::new();
        encoder.write(b"", &mut stored).unwrap();
        for part in text.chunks(write_len) {
            encoder.write(part, &mut stored).unwrap();
        }
        encoder.finish(&mut stored).unwrap();
        stored
    };
    for codec in codecs() {
        let mut encoder = codec.encoder(&Configuration::new()).unwrap();
        for (len, write_len) in [(500, 1), (0, 1), (280_000, 70_001), (30, 30)] {
            let text = log(len);
            assert!(decode(&*codec, &stream(&mut *encoder, &text, write_len)) == text, "{codec:?}");
        }
    }
}
