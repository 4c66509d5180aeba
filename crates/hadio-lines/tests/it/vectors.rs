use serde_json::Value;
use sha2::{Digest, Sha256};

use super::*;

const VECTORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/vectors");

fn rows(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(format!("{VECTORS}/{name}")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn bytes(value: &Value) -> Option<Vec<u8>> {
    value.as_str().map(|text| hex::decode(text).unwrap())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn range(split: &Value) -> Range<u64> {
    let start = split["start"].as_u64().unwrap();
    start..start + split["length"].as_u64().unwrap()
}

fn keyed(records: &Value) -> Records {
    list(records)
        .map(|pair| (Position::at(pair[0].as_u64().unwrap()), bytes(&pair[1]).unwrap()))
        .collect()
}

#[test]
fn plain_splits_match_hadoop() {
    let rows = rows("lines.jsonl");
    assert_eq!(rows.len(), 604);
    for row in rows {
        let (text, options) =
            (bytes(&row["input"]).unwrap(), options(bytes(&row["delimiter"]).as_deref()));
        let ours: Vec<_> =
            list(&row["splits"]).map(|split| plain_split(&text, range(split), &options)).collect();
        if row["hadoop_wrong"] == true {
            assert_eq!(ours.concat(), keyed(&row["correct"]), "{row}");
        } else {
            let theirs: Vec<_> =
                list(&row["splits"]).map(|split| keyed(&split["records"])).collect();
            assert_eq!(ours, theirs, "{row}");
        }
    }
}

#[test]
fn bzip2_splits_match_hadoop() {
    let rows = rows("bzip2_splits.jsonl");
    assert_eq!(rows.len(), 63);
    for row in rows {
        let case = format!("{} in splits of {}", row["file"], row["split_size"]);
        let stored = std::fs::read(format!("{VECTORS}/{}", row["file"].as_str().unwrap())).unwrap();
        let options = options(bytes(&row["delimiter"]).as_deref());
        let ours = bzip2_splits(&stored, list(&row["splits"]).map(range), &options);

        let all = ours.concat();
        assert_eq!(
            all,
            bzip2_splits(&stored, ranges(stored.len(), stored.len()), &options)[0],
            "{case}"
        );
        assert!(all.is_sorted_by(|a, b| a.0 < b.0), "{case}");
        assert_eq!(all.len(), row["records"], "{case}");
        let text: Vec<u8> =
            all.iter().flat_map(|(_, bytes)| bytes.iter().chain(b"\n")).copied().collect();
        assert_eq!(hex::encode(Sha256::digest(text)), row["sha256"], "{case}");

        for (ours, theirs) in
            ours.into_iter().zip(list(&row["splits"])).filter(|_| row["hadoop_wrong"] == false)
        {
            let ours = contents(ours);
            assert_eq!(ours.len(), theirs["records"], "{case}");
            assert_eq!(ours.first(), bytes(&theirs["first"]).as_ref(), "{case}");
            assert_eq!(ours.last(), bytes(&theirs["last"]).as_ref(), "{case}");
        }
    }
}
