//! Site files from Apache Kylin and Apache Bigtop.

use std::path::Path;

use hadio_conf::{Configuration, Key};

const COMPRESS: Key = Key::new("mapreduce.output.fileoutputformat.compress");
const TYPE: Key = Key::new("mapreduce.output.fileoutputformat.compress.type")
    .old_names(&["mapred.output.compression.type"]);
const MAP_COMPRESS: Key = Key::new("mapreduce.map.output.compress");
const MAP_CODEC: Key = Key::new("mapreduce.map.output.compress.codec");

fn load(name: &str) -> Configuration {
    let root = std::env::var_os("HADIO_PUBLIC_DATA").expect("HADIO_PUBLIC_DATA is not set");
    let mut conf = Configuration::new();
    conf.load(Path::new(&root).join(name)).unwrap();
    conf
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn every_property_is_read() {
    // The first and the last file each have one more property, whose value is empty.
    for (name, count) in [
        ("kylin/sandbox/core-site.xml", 31),
        ("kylin/sandbox/mapred-site.xml", 51),
        ("kylin/production/mapred-site.xml", 43),
        ("kylin/kylin_job_conf.xml", 7),
        ("bigtop/mapred-site.xml", 35),
    ] {
        assert_eq!(load(name).with_prefix("").unwrap().len(), count, "{name}");
    }
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn compression_settings() {
    let sandbox = load("kylin/sandbox");
    let codecs = ["Gzip", "Default", "Snappy"];
    let codecs = codecs.map(|name| format!("org.apache.hadoop.io.compress.{name}Codec"));
    assert_eq!(sandbox.lookup("io.compression.codecs").unwrap().unwrap(), codecs.join(","));
    assert_eq!(sandbox.boolean(&COMPRESS).unwrap(), Some(false));

    let production = load("kylin/production");
    assert_eq!(production.boolean(&MAP_COMPRESS).unwrap(), Some(true));
    assert_eq!(production.text(&MAP_CODEC).unwrap().unwrap(), codecs[2]);

    let job = load("kylin/kylin_job_conf.xml");
    assert_eq!(job.boolean(&COMPRESS).unwrap(), Some(true));
    assert!(!job.is_set(&MAP_CODEC));

    for conf in [sandbox, production, job, load("bigtop")] {
        assert_eq!(conf.text(&TYPE).unwrap().unwrap(), "BLOCK");
    }
}
