mod print;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::{ArgGroup, Args};
use hadio_conf::Configuration;
use hadio_fs::{Glob, Uri};
use hadio_input::Options;
use hadio_job::compact::{Compact, InPlace, Regex, Summary};

use crate::failure::{self, usage};
use crate::flags::{self, Reading, Reporting};
use crate::spark::SparkFlags;
use crate::{progress, terminal};

const EXAMPLES: &str = r"Files merge within one directory, if their names are the same but for digits and UUIDs.

Examples:
  hadio compact logs/ -o merged --codec zstd
  hadio compact logs/ --in-place --target-size 256m --dry-run
  hadio compact logs/ --in-place --group-by '(access|error).*(\d{4}-\d\d-\d\d)'
  hadio compact exports/ -o converted --group-by '(.*)' --codec snappy";

/// Merge small files into a few large ones, and change their codec
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("destination").required(true))]
pub(crate) struct Flags {
    /// Write to this new directory, in the same layout, and leave the inputs as they are
    #[arg(short, long, value_name = "DIR", group = "destination")]
    output: Option<OsString>,

    /// Replace the files where they lie; this survives a kill at any moment
    #[arg(long, group = "destination")]
    in_place: bool,

    /// About how many stored bytes each output has
    #[arg(long, value_name = "SIZE", value_parser = flags::size, default_value = "128m")]
    target_size: u64,

    /// Compress with this codec, or with none [default: the output keys' codec, or the inputs' own]
    #[arg(long, value_name = "NAME")]
    codec: Option<String>,

    /// Merge a directory's files if this captures the same text in their full paths
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    group_by: Option<Regex>,

    /// A first line that all files share is a record
    #[arg(long, conflicts_with = "header")]
    no_header: bool,

    /// In place, leave newer files alone: 0, 90s, 15m, 2h or 7d [default: 15m]
    #[arg(long, value_name = "AGE", value_parser = age, conflicts_with = "output")]
    min_age: Option<Duration>,

    /// In place, also take the uncompressed local files that match; no writer may hold them open
    #[arg(long, value_name = "GLOB", conflicts_with = "output")]
    include: Vec<OsString>,

    /// Show the plan, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Print the summary as JSON, with every file
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    spark: SparkFlags,
}

fn age(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number = number.trim().parse::<f64>().ok();
    let seconds = match unit {
        "" if number == Some(0.0) => Some(0.0),
        "s" | "sec" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "minute" | "minutes" => Some(60.0),
        "h" | "hour" | "hours" => Some(3600.0),
        "d" | "day" | "days" => Some(86400.0),
        _ => None,
    };
    let age = number.zip(seconds).map(|(number, seconds)| number * seconds);
    age.and_then(|age| Duration::try_from_secs_f64(age).ok())
        .ok_or("give 0, or a number and a unit, such as 90s, 15m, 2h or 7d")
}

impl Flags {
    pub(crate) fn run(self) -> Result<ExitCode> {
        if self.in_place && self.spark.is_used() {
            return Err(usage("--in-place runs on one machine; with --spark, use -o DIR"));
        }
        let started = Instant::now();
        let mut conf = self.reading.configuration()?;
        flags::set_codec(&mut conf, self.codec.as_deref())?;
        let mut options = self.reading.options(&conf)?;
        self.reporting.apply(&mut options);
        let (workers, stats) = (options.workers.clone(), options.count_records);
        let mut compact = Compact::new(&conf, options.clone())?;
        compact.target_size = self.target_size;
        compact.group_by.clone_from(&self.group_by);
        compact.decompress =
            self.codec.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("none"));
        compact.no_header = self.no_header;

        progress::stop_gently(&workers)?;
        let summary = progress::show(&workers, self.reading.quiet, || {
            self.compact(&compact, &conf, &options)
        })?;
        print::messages(&summary, self.in_place);
        let printed = terminal::with_stdout(|out| {
            if self.json {
                print::json(&summary, self.dry_run, out)?;
            } else if self.dry_run || !self.reading.quiet {
                print::text(&summary, self.dry_run, out)?;
            }
            Ok(())
        });
        if stats {
            terminal::say(format_args!("Time: {:.3} s", started.elapsed().as_secs_f64()));
        }
        failure::status(printed, !summary.failures.is_empty())
    }

    fn compact(
        &self,
        compact: &Compact,
        conf: &Configuration,
        options: &Options,
    ) -> Result<Summary> {
        let paths = &self.reading.paths;
        if let Some(dir) = &self.output {
            let plan = compact.plan(paths)?;
            return Ok(if self.dry_run {
                plan.summary()
            } else if self.spark.is_used() {
                self.spark.compact(conf, options, &plan, &Uri::parse(dir))?
            } else {
                compact.write(&plan, &Uri::parse(dir))?
            });
        }
        let include = self.include.iter().map(|glob| Glob::new(glob.as_bytes()).map_err(usage));
        let how = InPlace {
            min_age: self.min_age.unwrap_or(InPlace::default().min_age),
            include: include.collect::<Result<_>>()?,
            dry_run: self.dry_run,
        };
        Ok(compact.in_place(paths, &how)?)
    }
}
