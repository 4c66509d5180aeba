//! Files that Hadoop wrote.

use hadio_seqfile::{Batch, StoredBlock, recognise};
use sha2::{Digest, Sha256};

use crate::{CORPUS, corpus_file, header, open, read_all};

fn print(file: &[u8]) -> Vec<u8> {
    let (header, mut text) = (header(file), Vec::new());
    for record in read_all(file) {
        header.key_kind().print(&record.key, &mut text);
        text.push(b'\t');
        header.value_kind().print(&record.value, &mut text);
        text.push(b'\n');
    }
    text
}

#[test]
fn every_file_prints_as_hadoop_prints_it() {
    let manifest = std::fs::read_to_string(format!("{CORPUS}/MANIFEST.tsv")).unwrap();
    let rows: Vec<_> = manifest.lines().filter(|row| row.starts_with("seq/")).collect();
    assert_eq!(rows.len(), std::fs::read_dir(format!("{CORPUS}/seq")).unwrap().count());
    for row in rows {
        let columns: Vec<_> = row.split('\t').collect();
        let file = std::fs::read(format!("{CORPUS}/{}", columns[0])).unwrap();
        let text = print(&file);
        let hash = hex::encode(Sha256::digest(String::from_utf8_lossy(&text).as_bytes()));
        assert!(recognise(&file[..32]), "{row}");
        assert_eq!(read_all(&file).len().to_string(), columns[2], "{row}");
        assert_eq!(hash, columns[4], "{row}");
    }
}

#[test]
fn invalid_utf8_is_kept() {
    assert!(String::from_utf8(print(&corpus_file("invalid-utf8-none"))).is_err());
}

#[test]
fn a_batch_is_its_records_back_to_back() {
    for name in ["wide-none", "wide-block-snappy", "text-text-record-gzip"] {
        let file = corpus_file(name);
        let (mut reader, mut batch, mut count) = (open(&file).unwrap(), Batch::new(), 0);
        while reader.read_batch(&mut batch).unwrap() {
            let (keys, values): (Vec<_>, Vec<_>) =
                batch.records().map(|r| (r.key, r.value)).unzip();
            assert_eq!((batch.keys(), batch.values()), (&keys.concat()[..], &values.concat()[..]));
            count += batch.len();
        }
        assert_eq!((count, reader.offset()), (read_all(&file).len(), file.len() as u64));
    }
}

#[test]
fn blocks_decode_on_other_threads() {
    let file = corpus_file("dense-syncs-block-deflate");
    let (mut reader, mut block, mut threads) =
        (open(&file).unwrap(), StoredBlock::default(), vec![]);
    while reader.read_block(&mut block).unwrap() {
        let (block, mut decoder) = (block.clone(), reader.block_decoder().unwrap());
        threads.push(std::thread::spawn(move || {
            let mut batch = Batch::new();
            decoder.decode(&block, &mut batch).map(|()| batch)
        }));
    }
    assert!(threads.len() > 1);
    let batches: Vec<_> = threads.into_iter().map(|t| t.join().unwrap().unwrap()).collect();
    let found = batches.iter().flat_map(Batch::records).map(|r| (r.key, r.value, r.position));
    assert!(found.eq(read_all(&file).iter().map(|r| (&r.key[..], &r.value[..], r.position))));
}
