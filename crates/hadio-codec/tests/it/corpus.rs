//! What Hadoop wrote, and what we write.

use hadio_codec::Registry;

use crate::support::*;

#[test]
fn every_corpus_file_decodes_to_its_hash_under_any_name_and_in_any_steps() {
    let manifest = String::from_utf8(data("corpus/MANIFEST.tsv")).unwrap();
    let rows = manifest.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let rows = rows.filter(|row| {
        ["codec/", "quirks/", "standin/"].iter().any(|folder| row[0].starts_with(folder))
    });
    let registry = Registry::new();
    let mut files = 0;
    for row in rows {
        let (name, stored) = (row[0], data(&format!("corpus/{}", row[0])));
        let codec = registry.by_suffix(name.as_bytes()).unwrap();
        for (feed_len, read_len) in
            [(1 << 20, 256 << 10), (1, 1000), (1000, if stored.len() < 9000 { 1 } else { 77 })]
        {
            assert_eq!(
                sha256(&decode_in_steps(&**codec, &stored, feed_len, read_len)),
                row[4],
                "{name}"
            );
        }
        if !stored.is_empty() {
            assert_eq!(detected(name, &stored).unwrap().name(), codec.name(), "{name}");
            let by_content = detected("part-0.done", &stored).expect(name);
            assert_eq!(sha256(&decode(&*by_content, &stored)), row[4], "{name}");
        }
        files += 1;
    }
    assert_eq!(files, 61);
}

#[test]
fn what_is_written_is_recognised_and_reads_back() {
    for codec in codecs() {
        for text in [
            vec![],
            vec![b'a'],
            log(100),
            log(300_000),
            noise(5000),
            noise(270_000),
            vec![0; 300_000],
        ] {
            let stored = encode(&*codec, &text);
            assert!(decode(&*codec, &stored) == text, "{codec:?}, {} bytes", text.len());
            let by_content = detected("part-0", &stored)
                .unwrap_or_else(|| panic!("{codec:?}, {} bytes", text.len()));
            assert!(decode(&*by_content, &stored) == text, "{codec:?}, {} bytes", text.len());
        }
    }
}

#[test]
fn empty_streams_are_hadoops() {
    for file in [
        "gzip-empty.gz",
        "default-empty.deflate",
        "bzip2-empty.bz2",
        "snappy-empty.snappy",
        "lz4-empty.lz4",
    ] {
        let stored = data(&format!("corpus/codec/{file}"));
        assert_eq!(encode(&*detected(file, &stored).unwrap(), b""), stored, "{file}");
    }
}
