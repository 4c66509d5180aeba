//! Listing, recognising and decoding the same bytes as few files and as many.

use std::io;

use criterion::{Criterion, Throughput};
use hadio_benches::write_gzip_logs;
use sample_logs::logs;

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("input");
    for (hours, records) in [(5, 10_000), (500, 100)] {
        let dir = tempfile::tempdir().unwrap();
        let logs = logs(2, hours, records);
        group.throughput(Throughput::Bytes(write_gzip_logs(dir.path(), &logs).unwrap()));
        let read =
            || io::copy(&mut hadio_input::open(dir.path()).unwrap(), &mut io::sink()).unwrap();
        group.bench_function(format!("open/{}-files", logs.len()), |b| b.iter(read));
    }
}
