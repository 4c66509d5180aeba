//! Replacing files where they lie, with one swap for each directory.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use hadio_fs::swap::{self, Committed, Swap};
use hadio_fs::{ErrorKind, FileStatus, Glob, Name, Obstacle, Uri};
use hadio_input::{Input, OnError};

use super::assembly::{Assembled, Destination};
use super::eligible::{Tables, is_in_map_file};
use super::names::Namer;
use super::plan::Placing;
use super::survey::Member;
use super::{Compact, Left, Reason, Summary, Unit, is_interruption};
use crate::{Error, lock};

/// What [`Compact::in_place`] may touch.
#[derive(Clone, Debug)]
pub struct InPlace {
    /// Newer files are left alone. The default is 15 minutes.
    pub min_age: Duration,
    /// Takes uncompressed local files, and files that don't look like text, if one of these
    /// matches the name, the path from where the listing started, or the full path.
    pub include: Vec<Glob>,
    /// Only plans, and changes nothing.
    pub dry_run: bool,
}

impl Default for InPlace {
    fn default() -> Self {
        Self { min_age: Duration::from_secs(15 * 60), include: Vec::new(), dry_run: false }
    }
}

type Listed = (Input, Vec<Obstacle>);

/// The work in one directory.
struct Folder {
    dir: Uri,
    entries: Vec<FileStatus>,
    groups: Vec<Vec<Member>>,
}

impl Compact {
    /// Settles what dead runs left, then replaces the files that are worth it by merged ones.
    ///
    /// An error means that the run was interrupted, or that it stopped before merging anything. A
    /// damaged file or a directory that can't be done is among [`Summary::failures`] instead.
    pub fn in_place(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<OsStr>>,
        how: &InPlace,
    ) -> Result<Summary, Error> {
        if self.options.on_error == OnError::Salvage || self.options.encoding.is_some() {
            let message = "--on-error salvage and --encoding change records, so they can't be used \
                           in place; write a copy with -o";
            return Err(Error::Invalid(message.into()));
        }
        let mut summary = Summary::default();
        let ((listed, obstacles), blocked) =
            self.list_settled(&Vec::from_iter(paths), how, &mut summary)?;
        for Obstacle { error, hides_files, .. } in obstacles {
            let notes = if hides_files { &mut summary.failures } else { &mut summary.warnings };
            notes.push(error.to_string());
        }
        let busy = listed.busy().iter().map(|path| Left::new(path, Reason::BeingWritten));
        summary.left.extend(busy);
        let mut dirs = BTreeMap::<Uri, Vec<FileStatus>>::new();
        for file in listed.files() {
            if let Some(dir) = file.path.parent().filter(|dir| !blocked.contains(dir)) {
                dirs.entry(dir).or_default().push(file.clone());
            }
        }
        drop(listed);

        let (mut work, mut tables) = (Vec::new(), Tables::default());
        for (dir, files) in dirs {
            let chosen = self.choose(dir, files, how, &mut tables, &mut summary);
            if let Some(folder) = note_failure(chosen, &mut summary)? {
                work.push((self.units_in(&folder)?, folder));
            }
        }
        for (units, mut folder) in work {
            if how.dry_run {
                summary.merges.extend(units.iter().map(Unit::forecast));
                continue;
            }
            let mut replaced = self.replace(&folder, &units, &mut summary);
            // Sound files are read once. Only a failure sends us looking for the damaged ones.
            if matches!(&replaced, Err(error) if blames_content(error))
                && self.drop_damaged(&mut folder, &mut summary)?
            {
                let units = self.units_in(&folder);
                replaced = units.and_then(|units| self.replace(&folder, &units, &mut summary));
            }
            note_failure(replaced, &mut summary)?;
        }
        Ok(summary)
    }

    /// The listing once dead runs' swaps are settled, and the directories that still have one.
    fn list_settled(
        &self,
        paths: &[impl AsRef<OsStr>],
        how: &InPlace,
        summary: &mut Summary,
    ) -> Result<(Listed, BTreeSet<Uri>), Error> {
        let listed = self.list(paths);
        let dirs: BTreeSet<_> = match &listed {
            Ok((listed, _)) => listed.swapping().iter().cloned().collect(),
            // A swap that has committed may have taken all the names that were given.
            Err(Error::Input(hadio_input::Error::Fs(error)))
                if error.kind() == ErrorKind::NotFound =>
            {
                paths.iter().filter_map(|path| Uri::parse(path).parent()).collect()
            }
            Err(_) => BTreeSet::new(),
        };
        let mut blocked = BTreeSet::new();
        if dirs.is_empty() || how.dry_run {
            let listed = listed?;
            let unfinished = |dir| format!("{dir}: another run's swap is unfinished here");
            summary.warnings.extend(dirs.iter().map(unfinished));
            return Ok((listed, blocked));
        }
        for dir in dirs {
            let recovered = swap::recover(&*self.options.stores.get(&dir)?, &dir);
            match note_failure(recovered.map_err(Error::from), summary)? {
                Some(recovered) => {
                    summary.recovered += recovered.finished.len() + recovered.undone;
                    recovered.finished.iter().for_each(|done| note_kept(done, summary));
                }
                None => drop(blocked.insert(dir)),
            }
        }
        Ok((self.list(paths)?, blocked))
    }

    fn choose(
        &self,
        dir: Uri,
        mut files: Vec<FileStatus>,
        how: &InPlace,
        tables: &mut Tables,
        summary: &mut Summary,
    ) -> Result<Folder, Error> {
        let store = self.options.stores.get(&dir)?;
        let entries = store.entries(&dir, b"")?;
        let table = tables.objection(&*store, &dir, &entries)?;
        files.retain(|file| {
            let reason = table.or_else(|| how.objection(file));
            summary.left.extend(reason.map(|reason| Left::new(&file.path, reason)));
            reason.is_none()
        });
        let mut members = self.survey(self.takeable(files, &mut summary.left)?)?;
        members.retain(|member| {
            let is_indexed = is_in_map_file(member, &entries).then_some(Reason::MapFile);
            let reason = is_indexed.or_else(|| how.objection_to_content(member));
            summary.left.extend(reason.map(|reason| Left::new(&member.file.path, reason)));
            let damage = member.failure.as_ref().filter(|_| reason == Some(Reason::Damaged));
            summary.failures.extend(damage.map(Error::to_string));
            reason.is_none()
        });
        let mut folder = Folder { dir, entries, groups: self.groups(members) };
        self.trim(&mut folder, summary);
        Ok(folder)
    }

    fn trim(&self, folder: &mut Folder, summary: &mut Summary) {
        folder.groups.iter_mut().for_each(|group| self.keep_worthwhile(group, &mut summary.left));
        folder.groups.retain(|group| !group.is_empty());
    }

    /// One unit for each group.
    fn units_in(&self, folder: &Folder) -> Result<Vec<Unit>, Error> {
        let mut namer = Namer::beside(&self.options.registry, &folder.entries);
        let mut prefix = Name::from(folder.dir.join("x"));
        prefix.0.pop();
        let mut units = Vec::new();
        for group in &folder.groups {
            let placing = Placing { prefix: prefix.clone(), namer: &mut namer, in_runs: false };
            units.extend(self.units(group, placing)?);
        }
        Ok(units)
    }

    /// Whether there were any.
    fn drop_damaged(&self, folder: &mut Folder, summary: &mut Summary) -> Result<bool, Error> {
        let files = folder.groups.iter().flatten().map(|member| member.file.clone());
        let (mut faults, known) =
            (self.screen(files.collect())?.into_iter(), summary.failures.len());
        for group in &mut folder.groups {
            group.retain(|member| {
                let Some(fault) = faults.next().flatten() else { return true };
                summary.left.push(Left::new(&member.file.path, Reason::Damaged));
                summary.failures.push(fault.to_string());
                false
            });
        }
        self.trim(folder, summary);
        Ok(summary.failures.len() > known)
    }

    fn replace(&self, folder: &Folder, units: &[Unit], summary: &mut Summary) -> Result<(), Error> {
        if units.is_empty() {
            return Ok(());
        }
        let input = self.input(units.iter().flat_map(|unit| unit.files.clone()))?;
        let store = self.options.stores.get(&folder.dir)?;
        let swap = swap::begin(&store, &folder.dir, input.files().into())?;
        let sources = units.iter().scan(0, |start, unit| {
            *start += unit.files.len();
            Some(*start - unit.files.len()..*start)
        });
        let hidden =
            Hidden { swap: &swap, units, sources: sources.collect(), created: Mutex::default() };
        let mut assembled = self.assemble(&input, units, &hidden, true)?;
        let created = std::mem::take(&mut *lock(&hidden.created));
        if folder.groups.iter().zip(&assembled).all(|(group, done)| self.is_futile(group, done)) {
            let paths = input.files().iter().map(|file| &file.path);
            summary.left.extend(paths.map(|path| Left::new(path, Reason::Alone)));
            return Ok(swap.abort()?);
        }
        self.read_back(&Vec::from_iter(assembled.iter().flat_map(|done| &done.outputs)))?;
        self.options.workers.check()?;
        let committed = swap.commit()?;
        note_kept(&committed, summary);
        // The swap may have had to choose another name.
        for ((unit, output), path) in created.into_iter().zip(committed.outputs) {
            assembled[unit].outputs[output].report.path = path.into();
        }
        summary.merges.extend(units.iter().zip(assembled).map(|(unit, done)| done.merge(unit)));
        Ok(())
    }

    /// A record that is far above the target can't be divided, however often we try.
    fn is_futile(&self, group: &[Member], done: &Assembled<FileStatus>) -> bool {
        group.len() == done.outputs.len()
            && group.iter().all(|member| self.has_right_codec(member))
            && done.outputs.iter().any(|output| self.is_oversized(output.report.bytes))
    }
}

struct Hidden<'a> {
    swap: &'a Swap,
    units: &'a [Unit],
    /// Each unit's, among the swap's.
    sources: Vec<Range<usize>>,
    /// The unit and index of each output, in the swap's order.
    created: Mutex<Vec<(usize, usize)>>,
}

impl Destination for Hidden<'_> {
    type File = swap::Output;
    type Finished = FileStatus;

    fn create(&self, unit: usize, output: usize) -> Result<swap::Output, Error> {
        let name = self.units[unit].naming.name(output);
        let mut created = lock(&self.created);
        created.push((unit, output));
        Ok(self.swap.create_output_of(&name, self.sources[unit].clone())?)
    }

    fn finish(&self, file: swap::Output) -> Result<FileStatus, Error> {
        Ok(file.finish()?)
    }
}

/// Whether what some file holds is at fault: it is damaged, foreign, or unfit to merge.
fn blames_content(error: &Error) -> bool {
    use hadio_input::Error::{Fault, Unfit};
    matches!(error, Error::Input(Fault(_) | Unfit { .. }))
}

/// Lets the run go on after anything but an interruption.
fn note_failure<T>(result: Result<T, Error>, summary: &mut Summary) -> Result<Option<T>, Error> {
    match result {
        Err(error) if !is_interruption(&error) => {
            summary.failures.push(error.to_string());
            Ok(None)
        }
        result => result.map(Some),
    }
}

fn note_kept(committed: &Committed, summary: &mut Summary) {
    summary.warnings.extend(committed.kept.iter().map(|path| {
        format!("{path}: this source was written to as it was replaced, so it was kept; its last records are in no output")
    }));
}
