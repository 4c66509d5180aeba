//! The block-wise readers against plain ones, on records that cross block edges everywhere.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{query, row, start};

fn text(random: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

fn columns_2_5_and_20<T: AsRef<str>>(columns: &[T]) -> String {
    [1, 4, 19].map(|index| columns.get(index).map_or("∅", T::as_ref)).join("|")
}

#[test]
fn separated_agrees_with_split() {
    let mut random = Rng::with_seed(3);
    for (format, separator) in [("tsv", "\t"), ("sep \0", "\0"), ("sep \t\0", "\t\0")] {
        let mut parser = start(query(format, &[], &["2", "5", "20"]));
        for _ in 0..2000 {
            let record = text(&mut random, &["\t", "\0", "a", "bcdefghij"], 100);
            let wanted = columns_2_5_and_20(&record.split(separator).collect::<Vec<_>>());
            assert_eq!(row(&mut parser, record.as_bytes(), 3), Some(wanted));
        }
    }
}

#[test]
fn csv_gives_back_what_was_written() {
    let mut random = Rng::with_seed(4);
    let mut parser = start(query("csv", &[], &["2", "5", "20"]));
    for _ in 0..3000 {
        let count = random.usize(2..25);
        let columns: Vec<_> =
            (0..count).map(|_| text(&mut random, &["\"", ",", "\n", "a", "bcdefg"], 4)).collect();
        let strays = random.bool();
        let written = columns.iter().map(|column| {
            let needs_quotes = column.contains([',', '\n']) || column.starts_with('"');
            match needs_quotes || (!strays && column.contains('"')) {
                true => format!("\"{}\"", column.replace('"', "\"\"")),
                false => column.clone(),
            }
        });
        let record = written.collect::<Vec<_>>().join(",");
        assert_eq!(row(&mut parser, record.as_bytes(), 3), Some(columns_2_5_and_20(&columns)));
        for fault in [",\"a", ",\"a\"b", ",\"a\"\""] {
            let record = format!("{record}{fault}");
            assert_eq!(row(&mut parser, record.as_bytes(), 3).unwrap(), "∅|∅|∅");
        }
    }
}

fn json_value(random: &mut Rng, depth: u32) -> Value {
    match random.u32(..if depth < 3 { 7 } else { 5 }) {
        0 => json!([null, true, false])[random.usize(..3)].clone(),
        1 => json!(random.i32(-20..20)),
        2 => json!(random.f64() * 1e-9),
        3 | 4 => json!(text(random, &["\"", "\\", "\n", "\x01", "é", "{,:]", "abcdefg"], 12)),
        5 => (0..random.u32(..4)).map(|_| json_value(random, depth + 1)).collect(),
        _ => ["a", "b"].into_iter().map(|key| (key, json_value(random, depth + 1))).collect(),
    }
}

#[test]
fn json_agrees_with_serde_on_values_and_on_validity() {
    let mut random = Rng::with_seed(5);
    let mut parser = start(query("json", &[], &["first", "x.a", "x.b.0"]));
    let mut invalid = 0;
    for _ in 0..10_000 {
        let (x, y) = (json_value(&mut random, 0), json_value(&mut random, 0));
        let mut tail = match random.bool() {
            true => format!(r#""y":{y},"x":{x}}}"#),
            false => format!(r#" "y" : {y:#}, "x":{x:#} }} "#),
        };
        if random.bool() {
            let at = tail.floor_char_boundary(random.usize(..tail.len()));
            let end = tail.ceil_char_boundary(at + random.usize(..2));
            let pieces = ["\"", "\\", ",", ":", "{", "}", "[", "]", "0", "-", ".", "\t", "\0", "u"];
            tail.replace_range(at..end, &text(&mut random, &pieces, 1));
        }
        let record = format!(r#"{{"first":1,{tail}"#);
        let row = parser.select(record.as_bytes(), None).unwrap();
        let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(&record).is_ok();
        assert_eq!(row.get(0).is_some(), is_valid, "{record}");
        invalid += u32::from(!is_valid);

        let Ok(whole) = serde_json::from_str::<Value>(&record) else { continue };
        for (index, wanted) in
            [(1, &whole["x"]["a"]), (2, whole.pointer("/x/b/0").unwrap_or(&Value::Null))]
        {
            match (row.get(index), wanted) {
                (None, wanted) => assert!(wanted.is_null(), "{record}"),
                (Some(found), Value::String(wanted)) => assert_eq!(found, wanted.as_bytes()),
                (Some(found), _) => {
                    assert_eq!(serde_json::from_slice::<Value>(found).unwrap(), *wanted)
                }
            }
        }
    }
    assert!(invalid > 1000);
}

#[test]
fn damaged_records_give_a_row_in_every_format() {
    let mut random = Rng::with_seed(6);
    let access = r#"::1 - bo [31/Dec/9999:23:05:03 -0130] "GET /a?q=%41\" HTTP/1.1" 200 - "r" "x""#;
    let pairs = r#"a="?q=\u00e9\ud83d\"" b c=some-more-text-to-fill-up-a-block-of-bytes d="x""#;
    for (format, fields, record) in [
        ("combined", ["time", "url?q", "agent"], access),
        ("combined", ["user", "method", "path:3"], access),
        ("space", ["4", "5?q:1", "9"], access),
        ("csv  ", ["1", "6", "0:70"], access),
        ("logfmt", ["a?q", "b", "d"], pairs),
        ("json", ["a?q", "b.0", "c"], r#"{"a":"?q=%41\u00e9\ud83d\ude00","b":[1e5,{}],"c":null}"#),
    ] {
        let mut parser = start(query(format, &[], &fields));
        for _ in 0..3000 {
            let mut record = record.as_bytes().to_vec();
            for _ in 0..random.usize(..3) {
                let at = random.usize(1..record.len());
                record[at] = *random.choice(b"\"\\[] =%9\xff\0").unwrap();
            }
            record.truncate(random.usize(1..2 * record.len()));
            assert!(row(&mut parser, &record, 3).is_some());
        }
    }
}
