//! Decoding into the caller's rolling buffer.

use std::io::{BufReader, Write};

use hadio_codec::{REFILL_LEN, Registry, Writer};
use hadio_conf::Configuration;

#[test]
fn held_bytes_survive_however_many_are_held() {
    let mut random = fastrand::Rng::with_seed(7);
    let words: Vec<Vec<u8>> = (0..900).map(|_| (0..30).map(|_| random.u8(..)).collect()).collect();
    let text: Vec<u8> = (0..60_000).flat_map(|_| words[random.usize(..900)].clone()).collect();
    for name in ["gzip", "deflate", "snappy"] {
        let codec = Registry::new().require(name).unwrap().clone();
        let mut stored = Vec::new();
        for member in [&text[..700_000], &text[700_000..700_010], &[], &text[700_010..]] {
            let mut writer =
                Writer::new(codec.encoder(&Configuration::new()).unwrap(), &mut stored);
            writer.write_all(member).unwrap();
            writer.finish().unwrap();
        }
        for most_held in [0, 500, 32 << 10, 40_000, 600_000] {
            let mut src = BufReader::with_capacity(random.usize(500..60_000), &stored[..]);
            let (mut decoder, mut buffer, mut held) = (codec.decoder(), vec![0; REFILL_LEN], 0..0);
            let mut dropped = 0;
            while decoder.refill(&mut src, &mut buffer, &mut held).unwrap() > 0 {
                assert!(
                    buffer[held.clone()] == text[dropped..][..held.len()],
                    "{name}, {most_held}"
                );
                let surplus = held.len().saturating_sub(random.usize(most_held / 2..=most_held));
                (held.start, dropped) = (held.start + surplus, dropped + surplus);
                buffer.resize(buffer.len().max(held.len() + 1), 0);
            }
            assert_eq!(dropped + held.len(), text.len());
        }
    }
}
