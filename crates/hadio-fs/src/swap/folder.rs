//! The hidden folder that holds all of one swap.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::records;
use crate::{
    Attribute, Error, ErrorKind, FileStatus, FileSystem, Kind, Name, Result, Uri, parallel,
};

pub(crate) const PREFIX: &str = ".hadio-swap-";
/// Stays in a directory on a store without rename, and tells readers that swaps happen there.
pub(super) const MARK: &str = ".hadio-swapped";

/// Created once and never again. The swap is open for as long as it exists.
pub(super) const JOURNAL: &str = "journal";
/// Counts only if the journal is seen to exist after it was read, since it outlives the journal.
pub(super) const DECISION: &str = "decision";
/// A decision to abort that is written in advance, so that a full disk cannot prevent one.
pub(super) const SPARE_ABORT: &str = "abort";
/// Where the sources are moved. Made before the journal, so that once deleted it never returns.
pub(super) const HELD: &str = "sources";

/// Leaves room in a name of 255 bytes for the swap's id.
const MAX_MARKED_LEN: usize = 240;

pub(super) struct Folder<'a> {
    pub(super) store: &'a dyn FileSystem,
    /// The directory whose files are swapped.
    pub(super) dir: &'a Uri,
    pub(super) path: Uri,
}

pub(super) fn is_swap_folder(entry: &FileStatus) -> bool {
    entry.kind == Kind::Directory && !entry.link && entry.path.name().starts_with(PREFIX.as_bytes())
}

impl<'a> Folder<'a> {
    pub(super) fn all_in(store: &'a dyn FileSystem, dir: &'a Uri) -> Result<Vec<Self>> {
        let entries = store.entries(dir, PREFIX.as_bytes())?.into_iter().filter(is_swap_folder);
        Ok(entries.map(|entry| Self { store, dir, path: entry.path }).collect())
    }

    pub(super) fn has_rename(&self) -> bool {
        self.store.abilities().rename
    }

    pub(super) fn held(&self) -> Uri {
        self.path.join(HELD)
    }

    pub(super) fn output(&self, index: usize) -> Uri {
        self.path.join(format!("out-{index}"))
    }

    pub(super) fn is_open(&self) -> Result<bool> {
        Ok(self.store.find(&self.path.join(JOURNAL))?.is_some())
    }

    /// The name that a file gets if its own is taken: `a.log.gz` becomes `a-1f2e3d4c.log.gz`.
    pub(super) fn second_name(&self, name: &[u8]) -> Name {
        let (stem, suffix) = name.split_at(name.iter().take_while(|&&byte| byte != b'.').count());
        let stem = &stem[..stem.len().min(MAX_MARKED_LEN.saturating_sub(suffix.len()).max(1))];
        let suffix = &suffix[suffix.len().saturating_sub(MAX_MARKED_LEN)..];
        let id = self.path.name().rchunks(8).next().unwrap_or_default();
        Name([stem, b"-", id, suffix].concat())
    }

    /// Calls `call` on each item, side by side if the store is remote.
    pub(super) fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        call: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        parallel::for_each(self.dir, items, call)
    }

    pub(super) fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.path.join(name);
        let Some(json) = self.store.read_if_present(&path)? else { return Ok(None) };
        records::decode(&json)
            .map(Some)
            .map_err(|cause| Error::new(ErrorKind::Invalid, &path, cause))
    }

    /// Creates a record, whole, if there is none of that name.
    pub(super) fn write(&self, name: &str, record: impl Serialize) -> Result<()> {
        let path = self.path.join(name);
        let json = records::encode(record).map_err(|error| Error::io(&path, error))?;
        if !self.has_rename() {
            return self.store.write(&path, &json);
        }
        let draft = self.path.join(format!("draft-{:x}", fastrand::u64(..)));
        self.store.write(&draft, &json)?;
        // Whoever can list the directory needs the records, and the folder keeps others out.
        ErrorKind::PermissionDenied.allow(self.store.set(&draft, Attribute::Mode(0o644)))?;
        self.store.rename(&draft, &path)
    }
}
