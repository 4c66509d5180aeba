//! Writing one stream on several threads.

use std::io::{self, Write};

use hadio_codec::{Codec, ParallelWriter, Writer};
use hadio_conf::Configuration;

use crate::support::*;

fn write(codec: &dyn Codec, conf: &Configuration, text: &[u8], threads: usize) -> Vec<u8> {
    let mut writer = ParallelWriter::new(codec, conf, Vec::new(), threads).unwrap();
    for part in text.chunks([usize::MAX, 1000, 70_001][threads - 1]) {
        writer.write_all(part).unwrap();
    }
    writer.finish().unwrap()
}

#[test]
fn the_bytes_depend_on_neither_the_threads_nor_the_writes() {
    let (conf, lines) = (conf("bzip2.compress.blocksize", "1"), log(100_003));
    for name in ["gzip", "bzip2", "zstd", "snappy", "lz4", "lzop"] {
        let codec = codec(name);
        let piece_len = codec.piece_encoding(&conf).unwrap().unwrap().piece_len();
        let long = lines.repeat(5 * piece_len / lines.len() + 1);
        for text in [&long[..piece_len + 1], &long[..5 * piece_len]] {
            let stored = write(&*codec, &conf, text, 1);
            assert!(decode(&*codec, &stored) == text, "{name}");
            for threads in [2, 3] {
                assert!(write(&*codec, &conf, text, threads) == stored, "{name} on {threads}");
            }
        }
    }
}

#[test]
fn a_short_text_is_stored_as_by_the_plain_writer() {
    for codec in codecs() {
        for text in [vec![], log(1), log(5000)] {
            let stored = write(&*codec, &Configuration::new(), &text, 2);
            assert!(stored == encode(&*codec, &text), "{codec:?}");
        }
    }
}

#[derive(Debug)]
struct FullOnce(bool);

impl Write for FullOnce {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        match std::mem::take(&mut self.0) {
            true => Err(io::ErrorKind::StorageFull.into()),
            false => Ok(data.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_stream_that_lost_a_piece_cannot_be_finished() {
    for threads in [1, 2] {
        let (snappy, conf) = (codec("snappy"), Configuration::new());
        let mut writer = ParallelWriter::new(&*snappy, &conf, FullOnce(true), threads).unwrap();
        // The error comes this early only if few pieces are held back.
        let error = writer.write_all(&vec![0; 6 << 20]).unwrap_err();
        assert_eq!(
            [error.kind(), writer.finish().unwrap_err().kind()],
            [io::ErrorKind::StorageFull; 2]
        );
    }
}

#[test]
fn nor_can_that_of_a_plain_writer() {
    let (conf, text) = (conf("bzip2.compress.blocksize", "1"), noise(1 << 20));
    for codec in codecs() {
        let mut writer = Writer::new(codec.encoder(&conf).unwrap(), FullOnce(true));
        writer.write_all(&text).unwrap_err();
        assert_eq!(writer.finish().unwrap_err().kind(), io::ErrorKind::StorageFull, "{codec:?}");
    }
}
