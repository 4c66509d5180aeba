//! `--on-error` across tasks.
//!
//! A task that meets damage skips or salvages as a local run does, but among its own files. That
//! is right only for a file that it reads whole, so a damaged file that was cut is planned again.

use std::collections::BTreeSet;

use hadio_fs::{FileStatus, Name};
use hadio_input::{Input, Piece, Setback, Split};
use serde::{Deserialize, Serialize};

/// A file that a task skipped or salvaged.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Loss {
    /// Its index in the plan.
    pub(super) file: usize,
    pub(super) warning: String,
}

fn files_of(splits: &[Split]) -> BTreeSet<usize> {
    splits.iter().flat_map(|split| &split.pieces).map(|piece| piece.file).collect()
}

/// Makes directories of the files that `splits` don't touch, so that the search for damage passes
/// over them while the others keep their indexes.
pub(super) fn hide_other_files(files: &mut [FileStatus], splits: &[Split]) {
    let own = files_of(splits);
    for (_, file) in files.iter_mut().enumerate().filter(|(index, _)| !own.contains(index)) {
        *file = FileStatus::directory(file.path.clone());
    }
}

pub(super) fn losses(input: &Input, splits: &[Split]) -> Vec<Loss> {
    let loss = |setback: &Setback| Loss {
        file: file_at(input, splits, &setback.fault.path).unwrap_or_default(),
        warning: setback.to_string(),
    };
    input.setbacks().iter().map(loss).collect()
}

/// The file of `splits` that is at `path`, or is the archive that holds it.
pub(super) fn file_at(input: &Input, splits: &[Split], path: &Name) -> Option<usize> {
    let path_of = |file: &usize| input.files()[*file].path.as_bytes();
    let holders = files_of(splits).into_iter().filter(|file| path.0.starts_with(path_of(file)));
    holders.max_by_key(|file| path_of(file).len())
}

/// Gives each of the `damaged` files that is in pieces a split of its own. False if none was.
pub(super) fn rejoin(input: &Input, splits: &mut Vec<Split>, damaged: &BTreeSet<usize>) -> bool {
    let whole = |file: usize| Piece { file, start: 0, len: input.files()[file].len };
    let is_cut = |piece: &mut Piece| damaged.contains(&piece.file) && *piece != whole(piece.file);
    let mut cut = BTreeSet::new();
    for split in &mut *splits {
        cut.extend(split.pieces.extract_if(.., is_cut).map(|piece| piece.file));
    }
    splits.retain(|split| !split.pieces.is_empty());
    splits.extend(cut.iter().map(|&file| Split { pieces: vec![whole(file)], hosts: Vec::new() }));
    !cut.is_empty()
}
