//! Listing a directory as if its swaps were atomic.

use std::time::Duration;

use foldhash::{HashMap, HashSet};

pub(crate) use super::folder::PREFIX;
use super::folder::{DECISION, Folder, JOURNAL, MARK, is_swap_folder};
use super::records::{Decision, Journal, Target};
use crate::helpers::are_equal;
use crate::{Directory, Error, ErrorKind, FileStatus, FileSystem, Result, Scope, Uri};

/// How often a listing may be upset before it gives up. The waits add up to about four seconds.
const MAX_UPSETS: u32 = 12;

/// One listing of the directory, followed by a look at each swap in it.
struct Pass {
    found: Directory,
    swaps: Vec<State>,
}

#[derive(PartialEq)]
struct State {
    folder: Uri,
    decision: Option<Decision>,
    /// The files in the swap's folder that hold the directory's records.
    hidden: Vec<Uri>,
}

/// Lists `dir` with the sources of each undecided swap in place, and each committed one complete.
/// Also says whether there is any swap. `scope` includes [`PREFIX`].
pub(crate) fn list(
    store: &dyn FileSystem,
    dir: &Uri,
    scope: &Scope<'_>,
    is_wanted: &dyn Fn(&[u8]) -> bool,
) -> Result<(Directory, bool)> {
    let mut last = look(store, dir, store.list(dir, scope)?)?;
    let is_plain = |pass: &Pass| pass.found.snapshot && pass.swaps.is_empty();
    if is_plain(&last) || last.swaps.is_empty() && !may_have_had_swaps(store, dir)? {
        return Ok((last.found, false));
    }
    // A listing that is no snapshot can miss a swap's sources, its outputs and its folder alike,
    // and so can two. Of three, either the first has the sources or the second has the folder.
    let (mut agreements, mut upsets) = (0, 0);
    while agreements < 2 && !is_plain(&last) {
        let next = look(store, dir, store.list(dir, scope)?)?;
        if next.swaps == last.swaps && nothing_left(&last.found, &next.found, is_wanted) {
            agreements += 1;
        } else if upsets == MAX_UPSETS {
            let cause = "files kept being moved or deleted while this directory was listed";
            return Err(Error::new(ErrorKind::Busy, dir, cause));
        } else {
            std::thread::sleep(Duration::from_millis((1 << upsets) - 1));
            (agreements, upsets) = (0, upsets + 1);
        }
        last = next;
    }
    Ok((last.found, !last.swaps.is_empty()))
}

/// With rename, a listing is a snapshot unless the directory really changed. Without, a long one
/// never is, so the mark spares it from being repeated.
fn may_have_had_swaps(store: &dyn FileSystem, dir: &Uri) -> Result<bool> {
    let abilities = store.abilities();
    Ok(abilities.rename || abilities.conditions && store.find(&dir.join(MARK))?.is_some())
}

fn nothing_left(before: &Directory, after: &Directory, is_wanted: &dyn Fn(&[u8]) -> bool) -> bool {
    fn paths(found: &Directory) -> impl Iterator<Item = &Uri> {
        found.entries.iter().map(|entry| &entry.path).chain(found.broken.iter().map(Error::path))
    }
    let still_there: HashSet<_> = paths(after).collect();
    paths(before).all(|path| still_there.contains(path) || !is_wanted(path.name()))
}

fn look(store: &dyn FileSystem, dir: &Uri, mut found: Directory) -> Result<Pass> {
    let mut folders: Vec<_> =
        found.entries.extract_if(.., |entry| is_swap_folder(entry)).map(|e| e.path).collect();
    folders.sort_unstable();
    let mut swaps = Vec::new();
    for path in folders {
        let folder = Folder { store, dir, path };
        let decision = folder.read(DECISION)?;
        let (decision, hidden) = match (decision, folder.read::<Journal>(JOURNAL)?) {
            (Some(Decision::Commit { outputs }), Some(journal)) => {
                let hidden = complete(&folder, &journal, &outputs, &mut found.entries)?;
                (Some(Decision::Commit { outputs }), hidden)
            }
            (decision, journal) => {
                let held =
                    if folder.has_rename() { store.entries(&folder.held(), b"")? } else { vec![] };
                let held = held.into_iter().map(|file| (file.path.name().to_vec(), file)).collect();
                (journal.and(decision), show(&folder, held, &mut found.entries))
            }
        };
        swaps.push(State { folder: folder.path, decision, hidden });
    }
    Ok(Pass { found, swaps })
}

/// Takes a committed swap's sources out of `entries`, and puts its unpublished outputs in.
fn complete(
    folder: &Folder<'_>,
    journal: &Journal,
    outputs: &[Target],
    entries: &mut Vec<FileStatus>,
) -> Result<Vec<Uri>> {
    let by_path = |file: FileStatus| (file.path.clone(), file);
    let mut waiting: HashMap<_, _> =
        folder.store.entries(&folder.path, b"")?.into_iter().map(by_path).collect();
    let waiting: Vec<_> = (outputs.iter().enumerate())
        .filter_map(|(i, output)| Some((output.name.0.clone(), waiting.remove(&folder.output(i))?)))
        .collect();
    if !folder.has_rename() {
        let sources = journal.sources.iter().map(|source| source.in_dir(folder.dir));
        let sources: HashMap<_, _> = sources.map(by_path).collect();
        entries.retain(|entry| sources.get(&entry.path).is_none_or(|old| !old.is_unchanged(entry)));
        // An output exists twice between its copy and the deletion of the hidden one.
        let mut originals = HashMap::default();
        for (name, file) in &waiting {
            originals.insert(folder.dir.join(name), file);
            originals.insert(folder.dir.join(folder.second_name(name)), file);
        }
        for entry in std::mem::take(entries) {
            let is_copy =
                originals.get(&entry.path).map(|file| are_equal(folder.store, file, &entry));
            // If either is gone, the next pass will differ from this one.
            if ErrorKind::NotFound.allow(is_copy.transpose())?.flatten() != Some(true) {
                entries.push(entry);
            }
        }
    }
    Ok(show(folder, waiting, entries))
}

/// Adds hidden files to `entries` under the names that settling the swap will give them.
fn show(
    folder: &Folder<'_>,
    hidden: Vec<(Vec<u8>, FileStatus)>,
    entries: &mut Vec<FileStatus>,
) -> Vec<Uri> {
    let taken: HashSet<_> = entries.iter().map(|entry| entry.path.clone()).collect();
    let locations = hidden.iter().map(|(_, file)| file.path.clone()).collect();
    for (name, file) in hidden {
        let mut path = folder.dir.join(&name);
        if taken.contains(&path) {
            path = folder.dir.join(folder.second_name(&name));
        }
        entries.push(FileStatus { path, stored_at: Some(file.path), ..file });
    }
    locations
}
