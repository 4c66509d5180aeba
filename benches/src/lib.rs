//! What the timers in `src/bin` share.

use std::io::{self, Write};
use std::time::Instant;

use anyhow::Result;

/// Answers and times each request, as `xtask/toolbox/src/server.rs` describes.
pub fn serve(answer: impl Fn(&[&str]) -> Result<u64>) -> Result<()> {
    for request in io::stdin().lines() {
        let request = request?;
        let start = Instant::now();
        let (status, text) = match answer(&request.split_terminator('\0').collect::<Vec<_>>()) {
            Ok(number) => ("ok", number.to_string()),
            Err(error) => ("error", format!("{error:#}")),
        };
        let mut stdout = io::stdout();
        write!(stdout, "{status} {} {}\n{text}", start.elapsed().as_secs_f64(), text.len())?;
        stdout.flush()?;
    }
    Ok(())
}
