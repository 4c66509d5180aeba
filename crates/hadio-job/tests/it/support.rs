use hadio_job::{Configuration, Emitter, Error, Input, Job, Options, Ready, Workers};

use crate::files::Dir;

/// The files under `in`, on two threads.
pub(crate) fn input(dir: &Dir, conf: &Configuration, set: impl FnOnce(&mut Options)) -> Input {
    let mut options = Options::new(conf).unwrap();
    options.workers = Workers::new(2);
    set(&mut options);
    Input::list([dir.join("in")], options).unwrap()
}

/// Counts equal records, without a combiner.
pub(crate) fn tally<'a>(input: &'a Input, conf: &'a Configuration) -> Result<Ready<'a>, Error> {
    Ok(Job::new(input, conf)?
        .map(|record, out: &mut Emitter<[u8], ()>| out.emit(record.bytes(), ()))
        .reduce(|record, times, out| out.write(record, times.count())))
}

/// The decoded text of a file or folder.
pub(crate) fn text(dir: &Dir, name: &str) -> String {
    std::io::read_to_string(hadio_input::open(dir.join(name)).unwrap()).unwrap()
}
