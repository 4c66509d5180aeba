use crate::MAX_SIZE;

/// The most cuts that a plan may make, over all its files. The number of files is not limited.
pub const MAX_CUTS: u64 = 4_000_000;

/// Sizes that give no usable plan.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two size settings contradict each other.
    #[error("{smaller_key} ({smaller}) must not exceed {larger_key} ({larger})")]
    Contradiction {
        /// The key that should be the smaller.
        smaller_key: &'static str,
        /// Its value.
        smaller: u64,
        /// The key that should be the larger.
        larger_key: &'static str,
        /// Its value.
        larger: u64,
    },
    /// The plan would pass [`MAX_CUTS`].
    #[error(
        "the split size is too small: it would cut the input about {cuts} times, and the limit \
         is {MAX_CUTS}; raise {} or the block size",
        MAX_SIZE.name
    )]
    TooManyCuts {
        /// About how many cuts it would make.
        cuts: u64,
    },
}

/// Refuses an absurd plan before any of it is built, given each file's length and piece size.
pub(crate) fn check_cuts(files: impl Iterator<Item = (u64, u64)>) -> Result<(), Error> {
    let cuts = files.map(|(len, size)| len.saturating_sub(1) / size).fold(0, u64::saturating_add);
    if cuts > MAX_CUTS { Err(Error::TooManyCuts { cuts }) } else { Ok(()) }
}
