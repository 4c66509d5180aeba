//! Each example, from its arguments to its output.
#![allow(dead_code, reason = "their `main` functions")]

#[path = "../../examples/chain.rs"]
mod chain;
#[path = "../../examples/clicks.rs"]
mod clicks;
#[path = "../../examples/custom_codec.rs"]
pub(crate) mod custom_codec;
#[path = "../../examples/traces.rs"]
mod traces;

use std::error::Error;
use std::ffi::OsString;

use crate::files::*;
use crate::support::text;

type Example<T> = fn(&[OsString]) -> Result<T, Box<dyn Error>>;

fn run<T>(example: Example<T>) -> (Dir, T) {
    let log = |events: &[(u32, &str, &str, &str, u32)]| -> String {
        let line = |&(time, user, path, action, button)| {
            format!(
                "T{time}\tweb\tip\t{user}\tGET\t{path}?id=1\t200\taction={action}\tbutton={button}\n"
            )
        };
        events.iter().map(line).collect()
    };
    let dir =
        Dir::with("a.log", log(&[(3, "ann", "/pay", "click", 7), (4, "cy", "/", "click", 7)]));
    let events =
        [(1, "ann", "/", "view", 0), (2, "ann", "/cart", "click", 2), (5, "bo", "/", "click", 7)];
    dir.write("b/c.gz", compress("gzip", log(&events)));
    assert!(example(&[dir.join("out").into()]).is_err());
    let result = example(&["a.log", "b", "out"].map(|name| dir.join(name).into())).unwrap();
    (dir, result)
}

#[test]
fn clicks() {
    assert_eq!(text(&run(clicks::run).0, "out"), "button=2\t1\nbutton=7\t3\n");
}

#[test]
fn traces() {
    assert_eq!(text(&run(traces::run).0, "out"), "ann\t/ /cart /pay\nbo\t/\ncy\t/\n");
}

#[test]
fn chain() {
    assert_eq!(text(&run(chain::run).0, "out"), "1\t2\n2\t1\n");
}

#[test]
fn custom_codec() {
    let (dir, records) = run(custom_codec::run);
    assert_eq!(records, 5);
    assert!(dir.read("out/part-m-00000.rle").starts_with(b"\x01T\x013\x01\t"));
}
