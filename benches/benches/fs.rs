//! Listing 20,000 local files, by descent and by glob.

use std::fs;

use criterion::{Criterion, Throughput};
use hadio_conf::Configuration;
use hadio_fs::{FileSystems, ListOptions, list};
use sample_logs::{Format, logs};

fn main() {
    let dir = tempfile::tempdir().unwrap();
    let logs = logs(40, 500, 0);
    for log in &logs {
        let path = dir.path().join(log.path(Format::Tsv));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    let (stores, options) = (FileSystems::new(&Configuration::new()), ListOptions::default());

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("fs");
    group.throughput(Throughput::Elements(logs.len() as u64));
    for (name, pattern) in [("descend", ""), ("glob", "web*/access-*.{log,gz}")] {
        let inputs = [dir.path().join(pattern).into_os_string()];
        group.bench_function(name, |b| b.iter(|| list(&stores, &inputs, &options).unwrap()));
    }
}
