//! From the paths that a user typed to the files to read.

mod descent;
mod expand;
mod repeats;
mod visible;

use std::ffi::OsString;
use std::num::NonZero;

use crate::{Error, ErrorKind, FileStatus, FileSystems, Result, Uri, parallel};

/// The mark that a job keeps in its output while it runs, on a store without rename.
pub const PENDING: &str = "_PENDING";

/// How [`list`] works.
#[derive(Clone, Debug)]
pub struct ListOptions {
    /// The suffixes, dot included, that make `X` and `X.gz` likely to hold the same records.
    pub codec_suffixes: Vec<String>,
    /// How many cores to use. Remote stores get more calls at once than this.
    pub threads: usize,
}

impl Default for ListOptions {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self { codec_suffixes: Vec::new(), threads }
    }
}

/// What [`list`] found.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The files and streams, each once: input by input, and sorted by name within a directory.
    pub files: Vec<FileStatus>,
    /// What was left out because its name says that a writer is busy with it.
    pub busy: Vec<Uri>,
    /// The directories with an unfinished [swap](crate::swap). `files` has their records once.
    pub swapping: Vec<Uri>,
}

/// Something that makes [`list`] fail, and that [`list_around`] leaves out.
#[derive(Debug)]
#[non_exhaustive]
pub struct Obstacle {
    /// What and where it is.
    pub error: Error,
    /// Whether files were left out with it. A dangling link, a loop, a FIFO and a glob without a
    /// match in an existing directory hide none.
    pub hides_files: bool,
}

impl Obstacle {
    fn harmless(error: Error) -> Self {
        Self { error, hides_files: false }
    }

    fn hiding(error: Error) -> Self {
        Self { error, hides_files: true }
    }
}

/// What a listing reports besides its files.
#[derive(Default)]
struct Notes {
    busy: Vec<Uri>,
    swapping: Vec<Uri>,
    obstacles: Vec<Obstacle>,
}

impl Notes {
    fn add(&mut self, mut more: Self) {
        self.busy.append(&mut more.busy);
        self.swapping.append(&mut more.swapping);
        self.obstacles.append(&mut more.obstacles);
    }
}

/// Whether a wildcard or a descent takes a file of this name.
pub(crate) fn is_found(name: &[u8]) -> bool {
    visible::choose_found(name).is_taken()
}

/// A file or directory that an input leads to directly.
struct Match {
    status: FileStatus,
    /// Its name was spelled out, not found by a wildcard.
    named: bool,
}

/// Lists the files that `inputs` name.
///
/// A path that exists is taken literally, and any other as a [`Glob`](crate::Glob) that must match
/// something. Directories are read recursively. A file that is reached twice, through links too,
/// is listed once. A file that is named outright is always listed, but a wildcard or a descent:
///
/// - takes no name that starts with `_` or `.`, or ends in `.lzo.index`;
/// - reports names that end in `.tmp`, `._COPYING_` or `.inprogress` as [`Listing::busy`];
/// - fails on both `X` and `X.gz`, on a loop or a dangling link, on a FIFO or device, and on a
///   directory that has a [`PENDING`] mark.
///
/// A directory is listed as it was before a [swap](crate::swap) or as it is after, never between.
pub fn list(stores: &FileSystems, inputs: &[OsString], options: &ListOptions) -> Result<Listing> {
    let (listing, obstacles) = list_around(stores, inputs, options)?;
    obstacles.into_iter().next().map_or(Ok(listing), |obstacle| Err(obstacle.error))
}

/// Like [`list`], for a job that can do without some of the files: what is wrong with one entry or
/// one directory is reported, and the rest is listed.
pub fn list_around(
    stores: &FileSystems,
    inputs: &[OsString],
    options: &ListOptions,
) -> Result<(Listing, Vec<Obstacle>)> {
    if inputs.iter().any(|input| input.is_empty()) {
        return Err(Error::new(ErrorKind::Invalid, &Uri::parse("."), "an input path is empty"));
    }
    let threads = options.threads.max(1);
    let paths: Vec<_> = inputs.iter().map(|input| (input, Uri::parse(input))).collect();
    let width = paths.iter().map(|(_, path)| parallel::width(path, threads)).max().unwrap_or(1);
    let expanded = parallel::try_map(&paths, width, |(input, path)| {
        expand::input(&*stores.get(path)?, input, path, threads)
    })?;

    let mut notes = Notes::default();
    let mut matches = Vec::new();
    for mut input in expanded {
        notes.add(input.notes);
        matches.append(&mut input.matches);
    }
    let named = repeats::named_files(&matches);
    let mut files = descent::descend(stores, matches, threads, &mut notes)?;
    repeats::keep_each_once(stores, &mut files);
    let twins = repeats::drop_twins(&mut files, &named, &options.codec_suffixes);
    notes.obstacles.extend(twins.into_iter().map(Obstacle::hiding));

    notes.busy.retain(|path| !named.contains(path));
    for paths in [&mut notes.busy, &mut notes.swapping] {
        paths.sort_unstable();
        paths.dedup();
    }
    Ok((Listing { files, busy: notes.busy, swapping: notes.swapping }, notes.obstacles))
}
