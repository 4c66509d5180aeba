//! Files from other projects.

use std::path::PathBuf;

use hadio_seqfile::{Bytes, Text, Writable, recognise};

use crate::{Owned, header, read_all, read_in_splits};

fn path(name: &str) -> PathBuf {
    let root = std::env::var_os("HADIO_PUBLIC_DATA").expect("HADIO_PUBLIC_DATA is not set");
    PathBuf::from(root).join(name)
}

/// The records of each SequenceFile in a folder, but for one with other content.
fn folder(name: &str, count: usize) -> Vec<Vec<Owned>> {
    let paths = std::fs::read_dir(path(name)).unwrap().map(|entry| entry.unwrap().path());
    let files =
        paths.filter(|path| !path.ends_with("simple.seq")).map(|p| std::fs::read(p).unwrap());
    let all: Vec<_> = files.filter(|file| recognise(file)).map(|file| read_all(&file)).collect();
    assert_eq!(all.len(), count);
    all
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn go_sequencefile() {
    for records in folder("go-sequencefile", 12) {
        let found = records.iter().flat_map(|r| [&r.key, &r.value]).map(|bytes| Bytes::read(bytes));
        assert!(found.eq(["Alice", "Practice", "Bob", "Hope"].map(|s| Some(Bytes(s.as_bytes())))));
    }
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn sequencefile_rs() {
    for records in folder("sequencefile-rs", 10) {
        assert_eq!(records.len(), 26);
        for (record, number) in records.iter().zip(0u8..) {
            assert_eq!(i64::read(&record.key), Some(number.into()));
            assert_eq!(Text::read(&record.value), Some(Text(&[0, b'A' + number])));
        }
    }
    let metadata = header(&std::fs::read(path("sequencefile-rs/metadata.seq")).unwrap()).metadata;
    assert_eq!(metadata, [("a", "b"), ("y", "z")].map(|(k, v)| (k.into(), v.into())).into());
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn record_counts_whole_and_in_splits() {
    for (name, count) in [
        ("sequencefile-rs/simple.seq", 1000),
        ("kylin/base_cuboid/part-r-00000", 3028),
        ("kylin/partition_list/part-r-00000", 497),
        ("impala/tinytable_seq_snap_header_only", 0),
    ] {
        let file = std::fs::read(path(name)).unwrap();
        let (records, error) = read_in_splits(&file, 1500);
        assert!(error.is_none() && records == read_all(&file), "{name}: {error:?}");
        assert_eq!(records.len(), count, "{name}");
    }
}
