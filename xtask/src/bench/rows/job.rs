//! A user's own job beside the command that does the same.

use std::process::Command;

use anyhow::Result;

use super::count::clicks;
use crate::bench::answer::Check;
use crate::bench::outcome::Role;
use crate::bench::program::{Program, words};
use crate::bench::race::Race;
use crate::bench::{Row, Target};
use crate::data;

pub(super) fn rows() -> Vec<Row> {
    let title = "clicks, the week by the 30-line example";
    vec![Row::new("example", title, Target::Times(0.67), example)]
}

fn example(race: &mut Race) -> Result<()> {
    race.check = Check::Files;
    let (dir, output) = (data::WEEK.path()?, race.output.clone());
    let example = race.options.binaries.timer("examples/clicks");
    race.enter("example", Role::Hadio, example.map(|it| Program::process(it, words![dir, output])));
    let hadio = Command::new(&race.options.binaries.hadio);
    let count = [clicks(&dir), words!["-o", output]].concat();
    race.leading_rival("hadio count", || Ok(Program::process(hadio, count)));
    Ok(())
}
