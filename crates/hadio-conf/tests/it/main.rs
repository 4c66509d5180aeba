//! Loading and reading settings through the public API.

mod expansion;
mod files;
mod precedence;
mod public;
mod secrets;
mod syntax;

use hadio_conf::{Configuration, Key};

const K: Key = Key::new("k").old_names(&["old"]);

/// Loads each text as a file of its own.
#[track_caller]
fn load(texts: &[&str]) -> Configuration {
    let mut conf = Configuration::new();
    texts.iter().for_each(|text| conf.load_text("f", text).unwrap());
    conf
}

/// The untrimmed value of [`K`].
#[track_caller]
fn value(conf: &Configuration) -> Option<String> {
    conf.raw_text(&K).unwrap()
}
