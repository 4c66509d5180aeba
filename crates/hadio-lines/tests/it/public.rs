use super::*;

fn read(name: &str) -> Vec<u8> {
    let root = std::env::var("HADIO_PUBLIC_DATA").expect("HADIO_PUBLIC_DATA");
    std::fs::read(format!("{root}/hadoop/{name}")).unwrap()
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn hadoops_bzip2_boundary_files() {
    for (name, delimiter, cut, count) in [
        ("blockEndingInCR.txt.bz2", None, 136_498, 41_052),
        ("blockEndingInCRThenLF.txt.bz2", None, 136_498, 41_052),
        ("compressedMultibyteDelimiter.txt.bz2", Some(&b"<E-LINE>\r\r\n"[..]), 100, 60),
        ("recordSpanningMultipleSplits.txt.bz2", None, 50, 4),
    ] {
        let (stored, options) = (read(name), options(delimiter));
        let whole = bzip2_splits(&stored, ranges(stored.len(), stored.len()), &options).concat();
        assert_eq!(whole.len(), count, "{name}");
        for cut in cut - 8..cut + 8 {
            let halves = [0..cut, cut..stored.len() as u64];
            assert!(
                bzip2_splits(&stored, halves.into_iter(), &options).concat() == whole,
                "{name} cut at {cut}"
            );
        }
    }
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn hadoops_plain_files() {
    for (name, count) in [("recordSpanningMultipleSplits.txt", 4), ("testBOM.txt", 2)] {
        let text = read(name);
        for size in 1..=text.len() {
            let records: Records = ranges(text.len(), size)
                .flat_map(|range| plain_split(&text, range, &options(None)))
                .collect();
            assert_eq!(records.len(), count, "{name}");
            assert!(!records[0].1.starts_with(b"\xef"), "{name}");
        }
    }
}
