//! The click count, as a real Hadoop job and as `hadio count -o`, from one site file.

use std::fs;

use sample_logs::{Format, logs};

use crate::support::{Folder, assert_same, hadio, hadoop};

const OUTPUT: &str = "mapreduce.output.fileoutputformat";

/// Runs both, expects three parts with `suffix`, and compares them as Hadoop decodes them.
#[track_caller]
fn check(properties: &[(&str, &str)], suffix: &str) {
    let dir = Folder::new();
    for log in logs(2, 3, 1000) {
        let (name, plain) = (log.path(Format::Tsv), dir.write("plain", log.render(Format::Tsv)));
        hadoop(&["encode", &plain, &dir.write(&format!("logs/{name}.gz"), ""), "4096"]);
    }
    let scratch = dir.path("scratch");
    let common = [
        ("mapreduce.job.reduces", "3"),
        ("hadoop.tmp.dir", &scratch),
        ("mapreduce.jobtracker.staging.root.dir", &scratch),
    ];
    let properties: String = (common.iter().chain(properties))
        .map(|(name, value)| {
            format!("<property><name>{name}</name><value>{value}</value></property>\n")
        })
        .collect();
    let site =
        dir.write("mapred-site.xml", format!("<configuration>\n{properties}</configuration>\n"));

    let [logs, theirs, ours] = ["logs", "theirs", "ours"].map(|name| dir.path(name));
    hadoop(&["count-clicks", &site, &logs, &theirs]);
    hadio(&[
        "count",
        &logs,
        "--conf",
        &site,
        "--where",
        "8=action=click",
        "--by",
        "9",
        "-o",
        &ours,
    ]);

    let parts = [0, 1, 2].map(|number| format!("part-r-0000{number}{suffix}"));
    assert_eq!(names(&theirs), [&["_SUCCESS".to_owned()], &parts[..]].concat());
    assert_eq!(names(&ours), names(&theirs));
    for part in parts {
        let [theirs, ours] = [&theirs, &ours].map(|output| {
            let (stored, decoded) = (format!("{output}/{part}"), dir.path("decoded"));
            if suffix.is_empty() {
                return fs::read(stored).unwrap();
            }
            hadoop(&["decode", &stored, &decoded]);
            fs::read(decoded).unwrap()
        });
        assert!(theirs.starts_with(b"button="));
        assert_same(&ours, &theirs, &part);
    }
}

/// A folder's names, but for the checksum files that Hadoop adds on a local disk.
fn names(dir: &str) -> Vec<String> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
    names.retain(|name| !name.ends_with(".crc"));
    names.sort();
    names
}

#[test]
#[ignore = "needs Hadoop"]
fn uncompressed_with_a_separator() {
    check(&[("mapreduce.output.textoutputformat.separator", ";")], "");
}

#[test]
#[ignore = "needs Hadoop"]
fn default_codec() {
    check(&[(&format!("{OUTPUT}.compress"), "true")], ".deflate");
}

#[test]
#[ignore = "needs Hadoop"]
fn a_codec_alone_does_not_turn_compression_on() {
    check(&[(&format!("{OUTPUT}.compress.codec"), "org.apache.hadoop.io.compress.GzipCodec")], "");
}

#[test]
#[ignore = "needs Hadoop"]
fn a_cluster_file_with_old_and_new_keys() {
    let class = |name| format!("org.apache.hadoop.io.compress.{name}Codec");
    let codecs =
        ["Gzip", "Default", "BZip2", "Snappy"].map(|name| format!("\n    {}", class(name)));
    let snappy = &class("Snappy");
    let properties = [
        ("io.compression.codecs", &codecs.join(",")[..]),
        ("mapred.compress.map.output", "true"),
        ("mapred.map.output.compression.codec", snappy),
        ("mapreduce.map.output.compress.codec", snappy),
        ("mapred.output.compress", "true"),
        ("mapred.output.compression.codec", snappy),
        (&format!("{OUTPUT}.compress.codec"), snappy),
    ];
    check(&properties, ".snappy");
}
