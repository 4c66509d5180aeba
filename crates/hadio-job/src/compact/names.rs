//! Which names belong together, and what outputs are called.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use hadio_codec::{Registry, has_suffix};
use hadio_fs::{FileStatus, Name};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

/// The longest name that local file systems and HDFS take.
pub(super) const MAX_LEN: usize = 255;

/// What an output's name has over its first source's. `_` sorts after `.`, so that a numbered
/// output follows one that kept its name.
static MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"_compact[0-9]*-([0-9]{5,18})"));
static VARYING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]+"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// `name` as it was before any compaction, so that outputs stay in their group.
fn unmarked(name: &[u8]) -> Cow<'_, [u8]> {
    MARK.replace_all(name, b"")
}

/// The same for a pattern to match. A second series of outputs keeps its mark: it exists because
/// the pattern told two names apart that are now the same.
pub(super) fn for_matching(name: &[u8]) -> Cow<'_, [u8]> {
    let is_first_series =
        MARK.find(name).is_some_and(|mark| mark.as_bytes().starts_with(b"_compact-"));
    if is_first_series { unmarked(name) } else { name.into() }
}

/// `name` without the suffixes of codecs and archives.
pub(super) fn bare<'a>(registry: &Registry, mut name: &'a [u8]) -> &'a [u8] {
    let codecs = registry.iter().chain(registry.look_alikes()).map(|codec| codec.extension());
    let suffixes: Vec<_> = codecs.chain([".tar", ".tgz"]).collect();
    while let Some(suffix) =
        suffixes.iter().find(|it| name.len() > it.len() && has_suffix(name, it))
    {
        name = &name[..name.len() - suffix.len()];
    }
    name
}

/// The same for the names of one group. No name holds the `/` that stands for what varies.
pub(super) fn masked(registry: &Registry, name: &[u8]) -> Vec<u8> {
    VARYING.replace_all(&unmarked(bare(registry, name)), b"/").into_owned()
}

/// The names of one group's outputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Naming {
    /// The first output's name, if it needs no number.
    unnumbered: Option<Name>,
    before: Name,
    first_number: u64,
    after: Name,
}

impl Naming {
    pub(super) fn name(&self, index: usize) -> Vec<u8> {
        if let Some(name) = self.unnumbered.as_ref().filter(|_| index == 0) {
            return name.0.clone();
        }
        let number = format!("{:05}", self.first_number.saturating_add(index as u64));
        [&self.before.0, number.as_bytes(), &self.after.0].concat()
    }
}

/// Hands out the names in one directory. It goes by bare names, as a listing refuses both `X` and
/// `X.gz`.
#[derive(Default)]
pub(super) struct Namer {
    /// How many files have each bare name.
    existing: HashMap<Vec<u8>, usize>,
    stems: HashMap<Vec<u8>, Stem>,
}

#[derive(Default)]
struct Stem {
    units: usize,
    next_number: u64,
}

impl Namer {
    /// For a directory that holds these entries, the sources among them.
    pub(super) fn beside(registry: &Registry, entries: &[FileStatus]) -> Self {
        let mut namer = Self::default();
        for name in entries.iter().map(|entry| bare(registry, entry.path.name())) {
            *namer.existing.entry(name.into()).or_default() += 1;
            let number = MARK.captures(name).and_then(|found| {
                str::from_utf8(&found[1]).ok().and_then(|digits| digits.parse::<u64>().ok())
            });
            if let Some(number) = number {
                let stem = namer.stems.entry(unmarked(name).into()).or_default();
                stem.next_number = stem.next_number.max(number + 1);
            }
        }
        namer
    }

    /// Names the outputs of a group after the bare name of its `first` source. If it `is_conversion`
    /// of one file into one, that name stays.
    pub(super) fn claim(&mut self, first: &[u8], suffix: &str, is_conversion: bool) -> Naming {
        let name = unmarked(first);
        let stem = self.stems.entry(name.to_vec()).or_default();
        stem.units += 1;
        let is_free = *name == *first && self.existing.get(first).is_none_or(|&files| files == 1);
        let extension = name.iter().rposition(|&byte| byte == b'.').filter(|&dot| {
            name.get(dot + 1).is_some_and(u8::is_ascii_alphabetic)
                && name[dot + 1..].iter().all(u8::is_ascii_alphanumeric)
        });
        let (start, extension) = name.split_at(extension.unwrap_or(name.len()));
        let series = if stem.units == 1 { String::new() } else { stem.units.to_string() };
        Naming {
            unnumbered: (is_conversion && is_free && stem.units == 1)
                .then(|| Name([first, suffix.as_bytes()].concat())),
            before: Name([start, format!("_compact{series}-").as_bytes()].concat()),
            first_number: stem.next_number,
            after: Name([extension, suffix.as_bytes()].concat()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_stay_in_the_group_of_their_sources() {
        let registry = Registry::new();
        for name in ["access.log.1", "a-7.log", "part-00001", "x.", "x.y", "log"] {
            let mut namer = Namer::default();
            for _ in 0..2 {
                let output = namer.claim(name.as_bytes(), ".lz4", false).name(3);
                assert_eq!(masked(&registry, &output), masked(&registry, name.as_bytes()));
            }
        }
    }

    #[test]
    fn digits_and_uuids_vary() {
        let masked = |name: &str| masked(&Registry::new(), name.as_bytes());
        assert_eq!(
            masked("part-0-1b4e28ba-2fa1-11d2-883f-0016d3cca427-c000.txt.lz4"),
            masked("part-17-F47AC10B-58CC-4372-A567-0E02B2C3D479-c001.txt")
        );
        assert_ne!(masked("access.log.1"), masked("error.log.1"));
    }
}
