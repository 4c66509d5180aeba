//! Planning a million small files.

use criterion::{Criterion, Throughput};
use hadio_split::{InputFile, SplitOptions, balanced_splits, combine_splits, file_splits};

fn main() {
    let files: Vec<_> =
        (0..1_000_000).map(|n| InputFile::new(1000 + n % 900_000, n % 4 == 0)).collect();
    let options = SplitOptions::default();

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("split");
    group.throughput(Throughput::Elements(files.len() as u64));
    group.bench_function("per-file", |b| b.iter(|| file_splits(&files, &options).unwrap()));
    group.bench_function("combine", |b| b.iter(|| combine_splits(&files, &options).unwrap()));
    group.bench_function("balanced", |b| b.iter(|| balanced_splits(&files, 16, &options).unwrap()));
}
