//! Cutting text into records, one at a time and a chunk at a time.

use criterion::{Criterion, Throughput};
use hadio_lines::{Options, Reader};
use sample_logs::{Format, Log};

fn main() {
    let log = Log { host: 1, hour: 0, records: 10_000 }.render(Format::Tsv);
    let crlf = str::from_utf8(&log).unwrap().replace('\n', "\r\n").into_bytes();
    let short = b"nineteen bytes each\n".repeat(150_000);
    let options = Options::default();

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("lines");
    for (name, text) in [("log", &log), ("crlf", &crlf), ("short", &short)] {
        let by_record = || {
            let (mut reader, mut bytes) = (Reader::new(&text[..], &options), 0);
            while let Some(record) = reader.next_record().unwrap() {
                bytes += record.bytes.len();
            }
            bytes
        };
        let by_chunk = || {
            let (mut reader, mut bytes) = (Reader::new(&text[..], &options), 0);
            while let Some(chunk) = reader.next_chunk().unwrap() {
                bytes += chunk.records().map(|record| record.bytes.len()).sum::<usize>();
            }
            bytes
        };
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function(format!("{name}/records"), |b| b.iter(by_record));
        group.bench_function(format!("{name}/chunks"), |b| b.iter(by_chunk));
    }
}
