//! Loading a site file the size of a cluster's, and reading a key from it.

use criterion::{Criterion, Throughput};
use hadio_conf::{Configuration, Key};

const KEY: Key = Key::new("site.key.500").old_names(&["old.key"]);

fn main() {
    let property =
        |n| format!("<property><name>site.key.{n}</name><value>${{base}}/{n}</value></property>\n");
    let properties: String = (0..1000).map(property).collect();
    let site = format!("<configuration>\n{properties}</configuration>");
    let load = || {
        let mut conf = Configuration::new();
        conf.set("base", "/var/hadoop");
        conf.load_text("core-site.xml", &site).unwrap();
        conf
    };

    let mut criterion = Criterion::default().configure_from_args();
    let conf = load();
    criterion.bench_function("conf/expand", |b| b.iter(|| conf.text(&KEY).unwrap()));
    let mut group = criterion.benchmark_group("conf");
    group.throughput(Throughput::Bytes(site.len() as u64)).bench_function("load", |b| b.iter(load));
}
