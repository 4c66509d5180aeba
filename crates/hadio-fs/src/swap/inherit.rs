//! Giving new files the owners and modes of the ones that they stand in for.

use crate::{Access, Attribute, ErrorKind, FileSystem, Result, Uri};

fn set_if_allowed(store: &dyn FileSystem, path: &Uri, attribute: Attribute<'_>) -> Result<bool> {
    Ok(ErrorKind::PermissionDenied.allow(store.set(path, attribute))?.is_some())
}

/// Lets whoever can use the directory use one of the swap's folders, whatever the umask.
pub(super) fn folder(store: &dyn FileSystem, path: &Uri, dir: &Access) -> Result<()> {
    set_if_allowed(store, path, Attribute::Group(&dir.group))?;
    set_if_allowed(store, path, Attribute::Mode(dir.mode | 0o700))?;
    set_if_allowed(store, path, Attribute::Owner(&dir.owner)).map(drop)
}

/// Opens a private output to those who could use all of its sources, which lie in the same store.
pub fn inherit_access(store: &dyn FileSystem, path: &Uri, sources: &[&Access]) -> Result<()> {
    let Some(first) = sources.first() else { return Ok(()) };
    let same_group = sources.iter().all(|source| source.group == first.group)
        && set_if_allowed(store, path, Attribute::Group(&first.group))?;
    let mut mode = sources.iter().fold(0o777, |mode, source| mode & source.mode);
    if !same_group {
        // Any user may be in this file's group and not in a source's, or the other way round.
        let anyone = mode & (mode >> 3) & 0o7;
        mode = mode & 0o700 | anyone << 3 | anyone;
    }
    set_if_allowed(store, path, Attribute::Mode(mode))?;
    if sources.iter().all(|source| source.owner == first.owner) {
        set_if_allowed(store, path, Attribute::Owner(&first.owner))?;
    }
    Ok(())
}
