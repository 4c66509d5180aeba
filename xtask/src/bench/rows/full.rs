//! The click count at a real cluster's size, beside Hadoop's job.

use std::fs::{self, File};
use std::io;

use anyhow::Result;
use toolbox::project;

use super::count::{clicks, hadoop_job};
use crate::bench::race::Race;
use crate::bench::{Row, Target};
use crate::data::{self, DataSet};

const FILES: usize = 350;
/// Each is one of the week's files, with 14,000 records.
const MEMBERS: usize = 10_000;

/// The week's gzip members, about twenty times over, dealt out to larger files.
const FULL_SIZE: DataSet = DataSet {
    name: "full-size",
    make: |dir| {
        let week = project::files_below(&data::WEEK.path()?)?;
        fs::create_dir(dir.join("all"))?;
        for number in 0..FILES {
            let mut file = File::create(dir.join(format!("all/access-{number:03}.log.gz")))?;
            for member in (number..MEMBERS).step_by(FILES) {
                io::copy(&mut File::open(&week[member % week.len()])?, &mut file)?;
            }
        }
        Ok(())
    },
};

pub(in crate::bench) fn rows() -> Vec<Row> {
    let title = "clicks, 140 million records in 350 `.gz` files, 45 GB decoded";
    vec![Row::new("full", title, Target::Times(2.0), full_size)]
}

fn full_size(race: &mut Race) -> Result<()> {
    let dir = FULL_SIZE.path()?;
    race.hadio(clicks(&dir));
    hadoop_job(race, &dir);
    race.codec_alone(&project::files_below(&dir)?, "log");
    race.limits.memory_mib = Some(64);
    Ok(())
}
