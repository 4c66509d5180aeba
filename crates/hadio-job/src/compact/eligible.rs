//! Which files may be replaced in place, and which are worth it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use hadio_codec::Codec;
use hadio_fs::{ErrorKind, FileStatus, FileSystem, Kind, Uri};
use regex::bytes::Regex;

use super::grouping::suffix;
use super::survey::Member;
use super::{Compact, InPlace, Left, Reason};
use crate::Error;

/// The folders in which tables list their files.
const TABLE_LOGS: [&str; 3] = ["_delta_log", "_spark_metadata", ".hoodie"];

/// Marks a Hadoop archive, whose indexes hold offsets into its parts.
const HAR_INDEX: &[u8] = b"_masterindex";

static ACID_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^(base_[0-9]{7,}|(delete_)?delta_[0-9]+_[0-9]+(_[0-9]+)?)(_v[0-9]+)?$")
        .expect("the pattern is valid")
});

/// Remembers which directories lie in a table.
#[derive(Default)]
pub(super) struct Tables(HashMap<Uri, bool>);

impl Tables {
    /// What rules out all of `dir`, which has these entries.
    pub(super) fn objection(
        &mut self,
        store: &dyn FileSystem,
        dir: &Uri,
        entries: &[FileStatus],
    ) -> Result<Option<Reason>, Error> {
        let names = || entries.iter().map(|entry| entry.path.name());
        if names().any(|name| name == HAR_INDEX) {
            return Ok(Some(Reason::Archive));
        }
        let is_iceberg =
            |name: &[u8]| name.strip_suffix(b".gz").unwrap_or(name).ends_with(b".metadata.json");
        // A link may lead into a table, and `..` out of one.
        let real = dir.as_local().and_then(|path| path.canonicalize().ok());
        let real = real.map(|path| Uri::from(path.as_path()));
        let is_acid = |entry: &FileStatus| {
            entry.kind == Kind::Directory && ACID_FOLDER.is_match(entry.path.name())
        };
        let is_table = entries.iter().any(is_acid)
            || names().any(is_iceberg)
            || self.is_within(store, real.as_ref().unwrap_or(dir))?;
        Ok(is_table.then_some(Reason::Table))
    }

    fn is_within(&mut self, store: &dyn FileSystem, dir: &Uri) -> Result<bool, Error> {
        if let Some(&known) = self.0.get(dir) {
            return Ok(known);
        }
        let mut within = ACID_FOLDER.is_match(dir.name());
        for log in TABLE_LOGS {
            // A user's rights often end above the data.
            within |=
                ErrorKind::PermissionDenied.allow(store.find(&dir.join(log)))?.flatten().is_some();
        }
        if let Some(parent) = dir.parent().filter(|_| !within) {
            within = self.is_within(store, &parent)?;
        }
        self.0.insert(dir.clone(), within);
        Ok(within)
    }
}

/// Whether it is part of a MapFile, whose `index` holds offsets into `data`.
pub(super) fn is_in_map_file(member: &Member, entries: &[FileStatus]) -> bool {
    let has = |name: &[u8]| entries.iter().any(|entry| entry.path.name() == name);
    match member.file.path.name() {
        b"data" => member.sequence.is_some() && has(b"index"),
        b"index" => member.sequence.is_some() && has(b"data"),
        b"bloom" => has(b"data") && has(b"index"),
        _ => false,
    }
}

impl InPlace {
    /// What rules a file out before it is opened.
    pub(super) fn objection(&self, file: &FileStatus) -> Option<Reason> {
        if file.link {
            return Some(Reason::Link);
        }
        (file.modified.elapsed().unwrap_or_default() < self.min_age).then_some(Reason::TooNew)
    }

    /// What its start adds to that.
    pub(super) fn objection_to_content(&self, member: &Member) -> Option<Reason> {
        let Member { file, wrapping, .. } = member;
        let paths = [file.path.name(), file.relative_path(), file.path.as_bytes()];
        let is_included =
            self.include.iter().any(|glob| paths.iter().any(|path| glob.matches(path)));
        let is_foreign = matches!(&member.failure,
            Some(Error::Input(hadio_input::Error::Fault(fault))) if !fault.is_damage());
        if wrapping.is_archive {
            Some(Reason::Archive)
        } else if is_foreign || wrapping.is_binary && !is_included {
            Some(Reason::NotRecords)
        } else if member.failure.is_some() {
            Some(Reason::Damaged)
        } else {
            let may_be_open = member.codec.is_none() && file.path.as_local().is_some();
            (may_be_open && !is_included).then_some(Reason::Uncompressed)
        }
    }
}

impl Compact {
    /// Whether the file has the codec that it should have, in Hadoop's framing, under its suffix.
    pub(super) fn has_right_codec(&self, member: &Member) -> bool {
        let own = member.codec.as_ref();
        let wanted = suffix(self.chosen_codec().unwrap_or(own));
        let named = self.options.registry.by_suffix(member.file.path.name());
        let is_look_alike = |codec: &Arc<dyn Codec>| codec.look_alike_of().is_some();
        suffix(own) == wanted
            && (member.sequence.is_some() || suffix(named) == wanted)
            && !member.wrapping.is_nested
            && !member.wrapping.codec.as_ref().is_some_and(is_look_alike)
    }

    pub(super) fn is_oversized(&self, len: u64) -> bool {
        len > self.target_size.saturating_mul(2)
    }

    /// Drops the files of a group that are as they should be.
    pub(super) fn keep_worthwhile(&self, group: &mut Vec<Member>, left: &mut Vec<Left>) {
        let is_fine =
            |member: &Member| self.has_right_codec(member) && !self.is_oversized(member.file.len);
        let is_near = |member: &mut Member| {
            is_fine(member) && member.file.len >= self.target_size.div_ceil(2)
        };
        let near = group.extract_if(.., is_near);
        left.extend(near.map(|member| Left::new(&member.file.path, Reason::NearTarget)));
        if matches!(&group[..], [member] if is_fine(member)) {
            left.extend(group.pop().map(|member| Left::new(&member.file.path, Reason::Alone)));
        }
    }
}
