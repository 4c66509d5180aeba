//! Where things are in the checkout, and how its binaries are built.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use anyhow::Result;
use xshell::{Shell, cmd};

/// The top of the checkout.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// A path inside Cargo's target folder.
pub(crate) fn target(path: &str) -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join(path)
}

/// A shell at the top of the checkout.
pub(crate) fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// Makes `dir` exist and hold nothing.
pub(crate) fn empty_dir(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir)?;
    }
    Ok(fs::create_dir_all(dir)?)
}

/// How many threads every program is given.
pub(crate) fn threads() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Builds `hadio` without optimisation, and returns its path.
pub(crate) fn debug_hadio() -> Result<PathBuf> {
    // Naming the workspace picks the features that `cargo test --workspace` does, so most of the
    // two builds is shared.
    let sh = shell()?;
    cmd!(sh, "cargo build --workspace --bin hadio").run()?;
    Ok(target("debug/hadio"))
}
