//! Finding the store for a path.

use std::collections::BTreeMap;
use std::sync::Arc;

use hadio_conf::Configuration;

use crate::{Error, ErrorKind, FileSystem, LocalFileSystem, Result, Uri};

/// The stores that paths may name, by scheme.
#[derive(Clone, Debug)]
pub struct FileSystems {
    mounted: BTreeMap<String, Arc<dyn FileSystem>>,
}

const LOCAL_SCHEME: &str = "file";

impl FileSystems {
    /// The built-in stores.
    pub fn new(_conf: &Configuration) -> Self {
        let mut stores = Self { mounted: BTreeMap::new() };
        stores.mount(LOCAL_SCHEME, Arc::new(LocalFileSystem));
        stores
    }

    /// Serves all paths with `scheme` from `store`. Local paths have the scheme `file`.
    pub fn mount(&mut self, scheme: &str, store: Arc<dyn FileSystem>) {
        self.mounted.insert(scheme.to_ascii_lowercase(), store);
    }

    /// The store that holds `path`.
    pub fn get(&self, path: &Uri) -> Result<Arc<dyn FileSystem>> {
        let scheme = match path.scheme() {
            Some(LOCAL_SCHEME) => {
                let cause = "a local path takes three slashes, as in file:///data";
                return Err(Error::new(ErrorKind::Invalid, path, cause));
            }
            scheme => scheme.unwrap_or(LOCAL_SCHEME),
        };
        self.mounted.get(scheme).cloned().ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, path, format!("{scheme}:// is not supported"))
        })
    }
}
