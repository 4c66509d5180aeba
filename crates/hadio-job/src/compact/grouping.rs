//! Which files merge, and what they must agree on.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use hadio_codec::Codec;
use hadio_fs::{FileStatus, Uri};

use super::form::Classes;
use super::survey::Member;
use super::{Compact, Left, Reason, names, unfit};
use crate::Error;

/// A directory, and the masked name or the captures.
type Key = (Option<Uri>, Vec<Option<Vec<u8>>>);

impl Compact {
    fn key(&self, file: &FileStatus) -> Option<Key> {
        let (dir, name) = (file.path.parent(), file.path.name());
        let Some(regex) = &self.group_by else {
            return Some((dir, vec![Some(names::masked(&self.options.registry, name))]));
        };
        let path = dir.as_ref()?.join(names::for_matching(name));
        let captures = regex.captures(path.as_bytes())?;
        let groups = captures.iter().skip(usize::from(captures.len() > 1));
        Some((dir, groups.map(|group| group.map(|group| group.as_bytes().into())).collect()))
    }

    /// The files that are in some group and that no writer is known to hold.
    pub(super) fn takeable(
        &self,
        files: Vec<FileStatus>,
        left: &mut Vec<Left>,
    ) -> Result<Vec<FileStatus>, Error> {
        let Some(first) = files.first() else { return Ok(files) };
        let reasons = hadio_fs::for_each(&first.path, &files, |file| {
            if self.group_by.is_some() && self.key(file).is_none() {
                return Ok(Some(Reason::Unmatched));
            }
            let is_open = self.options.stores.get(&file.path)?.is_being_written(file)?;
            Ok::<_, Error>(is_open.then_some(Reason::BeingWritten))
        })?;
        let take = |(file, reason): (FileStatus, Option<Reason>)| {
            left.extend(reason.map(|reason| Left::new(&file.path, reason)));
            reason.is_none().then_some(file)
        };
        Ok(files.into_iter().zip(reasons).filter_map(take).collect())
    }

    /// The groups in the order of their first files. Empty files fit with text and pairs alike.
    pub(super) fn groups(&self, members: Vec<Member>) -> Vec<Vec<Member>> {
        let keys: Vec<_> = members.iter().map(|member| self.key(&member.file)).collect();
        let classes = |member: &Member| member.sequence.as_ref().map(Classes::of);
        let mut first_classes = HashMap::new();
        for (key, member) in keys.iter().zip(&members).filter(|(_, member)| member.has_content) {
            first_classes.entry(key).or_insert_with(|| classes(member));
        }
        let (mut groups, mut places) = (Vec::new(), HashMap::new());
        for (key, member) in keys.iter().zip(members) {
            let classes = match first_classes.get(key) {
                Some(first) if !member.has_content => first.clone(),
                _ => classes(&member),
            };
            let place = *places.entry((key, classes)).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(member);
        }
        groups
    }

    /// The codec that was asked for, which may be no codec, unless the choice is left to the files.
    pub(super) fn chosen_codec(&self) -> Option<Option<&Arc<dyn Codec>>> {
        if self.decompress { Some(None) } else { self.compression.codec.as_ref().map(Some) }
    }

    pub(super) fn codec_for(&self, group: &[Member]) -> Result<Option<Arc<dyn Codec>>, Error> {
        if let Some(codec) = self.chosen_codec() {
            return Ok(codec.cloned());
        }
        let mut filled = group.iter().filter(|member| member.has_content);
        let Some(first) = filled.next() else {
            return Ok(group.iter().find_map(|member| member.codec.clone()));
        };
        match filled.find(|other| suffix(other.codec.as_ref()) != suffix(first.codec.as_ref())) {
            Some(other) => {
                let names = [first, other].map(|member| member.codec.as_ref());
                let names =
                    names.map(|codec| codec.map_or("uncompressed", |codec| codec.format_name()));
                let cause = format!(
                    "this is {}, but {} in the same group is {}; choose with --codec",
                    names[1], first.file.path, names[0]
                );
                Err(unfit(other.file.path.as_bytes(), cause))
            }
            None => Ok(first.codec.clone()),
        }
    }

    /// Fails if the files' first lines say that merging would repeat a header, or mix two.
    pub(super) fn check_openings(&self, group: &[Member]) -> Result<(), Error> {
        let mut openings =
            group.iter().filter_map(|member| Some((&member.file.path, member.opening.as_ref()?)));
        let Some((first_path, first)) = openings.next() else { return Ok(()) };
        let others = openings.clone().count();
        match (self.header, openings.find(|(_, opening)| *opening != first)) {
            (Some(_), Some((path, other))) if other.shown == first.shown => {
                let cause = format!("it differs from {first_path} in or before its header");
                Err(unfit(path.as_bytes(), cause))
            }
            (Some(_), Some((path, other))) => {
                let (other, first) = (&other.shown, &first.shown);
                let cause =
                    format!("its header is `{other}`, but that of {first_path} is `{first}`");
                Err(unfit(path.as_bytes(), cause))
            }
            (None, None) if others > 0 && !self.no_header => {
                let cause = format!(
                    "all {} files of its group start with `{}`; say --header if that is a header, \
                     or --no-header if it is a record",
                    others + 1,
                    first.shown
                );
                Err(unfit(first_path.as_bytes(), cause))
            }
            _ => Ok(()),
        }
    }
}

/// Codecs with one suffix have one format.
pub(super) fn suffix(codec: Option<&Arc<dyn Codec>>) -> &str {
    codec.map_or("", |codec| codec.extension())
}

/// The deepest directory that holds everywhere that the listing started, if there is one.
pub(super) fn common_root(files: &[FileStatus]) -> Option<Uri> {
    let roots: BTreeSet<_> = files.iter().filter_map(|file| file.root.as_ref()).collect();
    let holds_all = |dir: &Uri| roots.iter().all(|&root| root == dir || root.below(dir).is_some());
    std::iter::successors(roots.first().copied().cloned(), Uri::parent).find(holds_all)
}
