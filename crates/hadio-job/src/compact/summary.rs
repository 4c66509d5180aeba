//! What a run did, or would do.

use std::fmt;

use hadio_fs::Name;
use serde::{Deserialize, Serialize};

/// What a run did, or for a dry run what it would do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// One for each unit.
    pub merges: Vec<Merge>,
    /// The files that are in no merge.
    pub left: Vec<Left>,
    /// What was skipped, salvaged or kept aside.
    pub warnings: Vec<String>,
    /// In place: the damaged files and the directories that could not be done. The rest was.
    pub failures: Vec<String>,
    /// How many swaps of dead runs were finished or undone.
    pub recovered: usize,
}

/// Some files of one group, and what became of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Merge {
    /// The sources' paths, in order.
    pub sources: Vec<Name>,
    /// Their stored bytes.
    pub bytes: u64,
    /// Their records; unknown in a dry run.
    pub records: Option<u64>,
    /// The outputs' codec, if they have one.
    pub codec: Option<String>,
    /// The outputs. A dry run estimates their number and size.
    pub outputs: Vec<OutputFile>,
}

/// One output.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OutputFile {
    /// In place its full path, and otherwise its path within the output directory.
    pub path: Name,
    /// Its stored bytes.
    pub bytes: u64,
    /// Its records; unknown in a dry run.
    pub records: Option<u64>,
}

/// Totals of sources or of outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Amount {
    /// How many files.
    pub files: u64,
    /// Their stored bytes.
    pub bytes: u64,
    /// Their pairs, or their lines other than headers; unknown in a dry run.
    pub records: Option<u64>,
}

impl Summary {
    /// The sources of all merges.
    pub fn before(&self) -> Amount {
        let merges = || self.merges.iter();
        Amount {
            files: merges().map(|merge| merge.sources.len() as u64).sum(),
            bytes: merges().map(|merge| merge.bytes).sum(),
            records: merges().map(|merge| merge.records).sum(),
        }
    }

    /// The outputs of all merges.
    pub fn after(&self) -> Amount {
        let outputs = || self.merges.iter().flat_map(|merge| &merge.outputs);
        Amount {
            files: outputs().count() as u64,
            bytes: outputs().map(|output| output.bytes).sum(),
            records: outputs().map(|output| output.records).sum(),
        }
    }
}

/// A file that was left alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Left {
    /// Its full path.
    pub path: Name,
    /// Why.
    pub reason: Reason,
}

impl Left {
    pub(super) fn new(path: &hadio_fs::Uri, reason: Reason) -> Self {
        Self { path: path.clone().into(), reason }
    }
}

/// Why a file was left alone. All but the first three apply only in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// Its path doesn't match [`Compact::group_by`](super::Compact::group_by).
    Unmatched,
    /// Its name or its store says that a writer has it open.
    BeingWritten,
    /// It is part of a MapFile, whose index holds offsets into its data. A copy gets the data alone.
    MapFile,
    /// It is near the target size, in the right codec.
    NearTarget,
    /// It is in the right codec, and has nothing to merge with.
    Alone,
    /// It is newer than [`InPlace::min_age`](super::InPlace::min_age).
    TooNew,
    /// It is local and uncompressed, and not in [`InPlace::include`](super::InPlace::include).
    Uncompressed,
    /// It is a link or lies below one, or a listed link leads to it.
    Link,
    /// It is an archive.
    Archive,
    /// It belongs to a table that keeps its own list of files.
    Table,
    /// It is in another format, or doesn't look like text.
    NotRecords,
    /// It could not be read or merged; [`Summary::failures`] says why.
    Damaged,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unmatched => "not matched by --group-by",
            Self::BeingWritten => "still being written",
            Self::MapFile => "part of a MapFile, whose index would not fit rewritten data",
            Self::NearTarget => "near the target size already",
            Self::Alone => "nothing to merge with",
            Self::TooNew => "newer than --min-age (15m by default; 0 takes all)",
            Self::Uncompressed => {
                "uncompressed and local, so a writer may hold it open; name it with --include"
            }
            Self::Link => "a link, or below one, or the target of one",
            Self::Archive => "an archive",
            Self::Table => "in a Delta, Hudi, Iceberg, Spark streaming or Hive ACID table",
            Self::NotRecords => "not lines of text or a SequenceFile",
            Self::Damaged => "damaged or unreadable",
        })
    }
}
