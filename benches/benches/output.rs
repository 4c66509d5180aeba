//! Writing and committing a part of 100,000 counts.

use std::fs;

use criterion::{Criterion, Throughput};
use hadio_codec::Registry;
use hadio_conf::Configuration;
use hadio_fs::{FileSystems, Uri};
use hadio_output::{OutputOptions, PartWriter, PendingOutput};

fn main() {
    let keys: Vec<_> = (0..100_000).map(|user| format!("u{user:06}")).collect();
    let conf = Configuration::new();
    let options = OutputOptions::from_conf(&conf, &Registry::new()).unwrap();
    let temp = tempfile::tempdir().unwrap();
    let (stores, dir) = (FileSystems::new(&conf), temp.path().join("counts"));
    let write = || {
        let output = PendingOutput::begin(&stores, &Uri::from(dir.as_path())).unwrap();
        let mut writer = PartWriter::create(output.staging(), &options, 0).unwrap();
        keys.iter().for_each(|key| writer.write(key.as_bytes(), b"14").unwrap());
        output.commit(&[writer.finish().unwrap()]).unwrap();
        fs::remove_dir_all(&dir).unwrap();
    };

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("output");
    group.throughput(Throughput::Elements(keys.len() as u64));
    group.bench_function("text", |b| b.iter(write));
}
