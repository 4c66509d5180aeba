//! Encoding and decoding 1.3 MB of log with every registered codec.

use std::io::{self, Write};

use criterion::{Criterion, Throughput};
use hadio_codec::{Reader, Registry, Writer};
use hadio_conf::Configuration;
use sample_logs::{Format, Log};

fn main() {
    let text = Log { host: 1, hour: 0, records: 4000 }.render(Format::Tsv);
    let conf = Configuration::new();

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("codec");
    group.throughput(Throughput::Bytes(text.len() as u64));
    for codec in Registry::new().iter().filter(|codec| codec.encoder(&conf).is_ok()) {
        let encode = || {
            let mut writer = Writer::new(codec.encoder(&conf).unwrap(), Vec::new());
            writer.write_all(&text).unwrap();
            writer.finish().unwrap()
        };
        let stored = encode();
        let decode = || {
            let mut reader =
                io::BufReader::with_capacity(256 << 10, Reader::new(codec.decoder(), &stored[..]));
            io::copy(&mut reader, &mut io::sink()).unwrap()
        };
        group.bench_function(format!("{}/encode", codec.name()), |b| b.iter(encode));
        group.bench_function(format!("{}/decode", codec.name()), |b| b.iter(decode));
    }
}
