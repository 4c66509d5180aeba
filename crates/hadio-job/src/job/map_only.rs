use hadio_output::{OutputOptions, Part, Staging};

use super::map::{self, Target};
use super::{Job, Output, Record};
use crate::{Counters, Error, Outcome, Report, counters};

impl Target for Output {
    fn begin_split(&mut self, index: usize) -> Result<(), Error> {
        self.begin_part(index)
    }

    fn end_split(&mut self) -> Result<(), Error> {
        self.end_part()
    }

    fn report(&self, into: &mut Counters) {
        into.merge(&self.counters);
        into.add(counters::MAP_OUTPUT_RECORDS, self.written);
    }
}

pub(super) fn run<M>(
    job: &Job<'_>,
    mapper: &M,
    staging: &Staging,
    options: &OutputOptions,
) -> Result<(Vec<Part>, Report), Error>
where
    M: FnMut(&Record<'_>, &mut Output) -> Outcome + Clone + Send + Sync,
{
    let mut options = options.clone();
    options.map_only = true;
    let (outputs, report) = map::run(job, mapper, || Output::new(staging, &options))?;
    Ok((outputs.into_iter().flat_map(|output| output.parts).collect(), report))
}
