//! What the benches and the timers in `src/bin` share.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use sample_logs::{Format, Log};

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

/// Writes each log as a `.gz` file in `dir`, and returns their decoded size.
pub fn write_gzip_logs(dir: &Path, logs: &[Log]) -> Result<u64> {
    let mut total = 0;
    for (number, log) in logs.iter().enumerate() {
        let text = log.render(Format::Tsv);
        let mut gzip =
            GzEncoder::new(File::create(dir.join(format!("{number}.gz")))?, Compression::new(6));
        gzip.write_all(&text)?;
        gzip.finish()?;
        total += text.len() as u64;
    }
    Ok(total)
}
