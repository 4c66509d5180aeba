//! One thread's trouble must not leave the others waiting.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use hadio_input::{Cat, Input};

use crate::files::{Dir, lines};
use crate::split_at;

struct Panicking;

impl Write for Panicking {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        panic!("the writer is broken")
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_panic_in_cat_reaches_the_caller() {
    let dir = Dir::with("a", lines(0..999));
    let input = Input::list([dir.path()], split_at(100)).unwrap();
    let cat = Cat { records: true, ..Cat::default() };
    let (sender, receiver) = mpsc::channel();
    let caller = thread::spawn(move || sender.send(input.cat(&cat, Panicking).is_ok()));
    assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Err(RecvTimeoutError::Disconnected));
    assert!(caller.join().is_err());
}
