//! Record keys against those of the Java class.

use hadio_input::{Position, RecordKey, WireError};

use crate::files::DATA;

#[test]
fn keys_match_javas_wire_form_hash_text_and_order() {
    let mut ranked = Vec::new();
    let vectors = std::fs::read_to_string(format!("{DATA}/vectors/record_key.jsonl")).unwrap();
    for line in vectors.lines() {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let position = Position::at(row["offset"].as_u64().unwrap());
        let key = RecordKey { path: row["name"].as_str().unwrap().into(), position };
        let wire = hex::decode(row["wire"].as_str().unwrap()).unwrap();
        assert_eq!(key.to_wire().unwrap(), wire, "{line}");
        assert_eq!(RecordKey::from_wire(&wire).unwrap(), key, "{line}");
        assert_eq!(key.java_hash().unwrap(), row["hash"], "{line}");
        assert_eq!(key.to_string(), row["string"], "{line}");
        assert!((0..wire.len()).all(|len| RecordKey::from_wire(&wire[..len]).is_err()), "{line}");
        ranked.push((row["rank"].as_u64().unwrap(), key));
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    assert!(ranked.len() > 10 && ranked.is_sorted_by(|a, b| a.1 < b.1));
}

#[test]
fn a_key_that_java_cannot_hold_is_an_error() {
    let wire = |path: &[u8], position| RecordKey { path: path.into(), position }.to_wire();
    let far = Position::at(1 << 63);
    assert_eq!(wire(b"\xff", Position::at(0)), Err(WireError::NotUnicode));
    assert_eq!(wire(&[b'a'; 65_536], Position::at(0)), Err(WireError::PathTooLong(65_536)));
    assert_eq!(wire(b"a", far), Err(WireError::PositionTooLarge(far)));
}
