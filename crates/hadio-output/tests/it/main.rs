//! Tests of the public API.

mod commit;
mod settings;
mod writing;

use hadio_conf::Configuration;

/// A configuration from `key=value` pairs, where `OUT` stands for the final output's switch.
fn conf(settings: &[&str]) -> Configuration {
    let mut conf = Configuration::new();
    for setting in settings {
        conf.define(&setting.replace("OUT", "mapreduce.output.fileoutputformat.compress")).unwrap();
    }
    conf
}
