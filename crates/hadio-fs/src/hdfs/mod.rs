//! HDFS, through `hdfs-native`.

mod cluster;
mod failure;
mod write;

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::{StreamExt, TryStreamExt};
use hadio_conf::Configuration;
use hdfs_native::acl::AclEntryScope;
use hdfs_native::{Client, HdfsError, WriteOptions};
use tokio::runtime::Handle;

use self::cluster::Cluster;
use crate::remote::{self, Body, Download, Source, text};
use crate::{
    Abilities, Access, Attribute, Directory, Error, ErrorKind, FileStatus, FileSystem, FileWriter,
    Kind, Readers, Result, Scope, Uri,
};

/// Longer than the NameNode's clock takes to move.
const TICK: Duration = Duration::from_millis(2);
/// Each is twice as long as the one before: 16 s in all.
const WAITS_FOR_LAST_BLOCK: u32 = 13;
/// -1 to the NameNode.
const KEEP_TIME: u64 = u64::MAX;

#[derive(Clone)]
pub(crate) struct Hdfs {
    cluster: Arc<Cluster>,
    runtime: Handle,
}

impl fmt::Debug for Hdfs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hdfs").field(&self.cluster.name).finish()
    }
}

impl Hdfs {
    /// The cluster that holds `path`. It connects at the first call.
    pub(crate) fn new(conf: &Configuration, path: &Uri) -> Result<Self> {
        let runtime = remote::runtime().map_err(|error| Error::io(path, error))?;
        let cluster = Cluster::new(conf, path.authority(), &runtime)
            .map_err(|cause| Error::new(ErrorKind::Invalid, path, cause))?;
        Ok(Self { cluster: Arc::new(cluster), runtime })
    }

    /// For work that may rightly take long, such as moving bytes to DataNodes.
    fn wait<T>(&self, path: &Uri, work: impl Future<Output = Result<T, HdfsError>>) -> Result<T> {
        self.runtime.block_on(work).map_err(|error| failure::at(path, error))
    }

    /// For a question to the NameNode, which has to be answered in time.
    fn call<T>(
        &self,
        path: &Uri,
        call: impl AsyncFnOnce(&Client, &str) -> Result<T, HdfsError>,
    ) -> Result<T> {
        self.wait(path, self.cluster.in_time(call(&self.cluster.client, text(path)?)))
    }
}

fn status(path: Uri, found: &hdfs_native::client::FileStatus) -> FileStatus {
    let modified = SystemTime::UNIX_EPOCH + Duration::from_millis(found.modification_time);
    FileStatus {
        kind: if found.isdir { Kind::Directory } else { Kind::File },
        block_size: found.blocksize.filter(|&size| size > 0),
        ..FileStatus::new(path, found.length as u64, modified)
    }
}

/// A cluster can have access control lists turned off.
fn unless_lists_are_off<T>(outcome: Result<T, HdfsError>) -> Result<Option<T>, HdfsError> {
    match outcome {
        Err(error) if failure::threw(&error, ".AclException") => Ok(None),
        other => other.map(Some),
    }
}

impl Source for Hdfs {
    async fn start(&self, file: &FileStatus, range: Range<u64>) -> Result<Body> {
        let (name, path) = (text(file.location())?, file.path.clone());
        let at = move |error| failure::at(&path, error);
        let cluster = &*self.cluster;
        for attempt in 0..WAITS_FOR_LAST_BLOCK {
            let blocks = cluster.in_time(cluster.client.read(name)).await.map_err(&at)?;
            // Asked afterwards, this vouches for the blocks.
            let now = cluster.in_time(cluster.client.get_file_info(name)).await.map_err(&at)?;
            let now = status(file.path.clone(), &now);
            if !file.is_unchanged(&now) {
                return Err(Error::changed(&file.path));
            }
            // The NameNode's lengths leave out what has been written to an open block.
            let has_all_blocks = blocks.file_length() as u64 == file.len;
            let ends_at_a_block = now.block_size.is_some_and(|size| now.len.is_multiple_of(size));
            if (!has_all_blocks || ends_at_a_block)
                && !cluster.in_time(cluster.is_file_closed(name)).await.map_err(&at)?
            {
                let cause = "the file is still open for writing, so its length is not known";
                return Err(Error::new(ErrorKind::Changed, &file.path, cause));
            }
            if has_all_blocks {
                let (start, len) = (range.start as usize, (range.end - range.start) as usize);
                return Ok(blocks.read_range_stream(start, len).map_err(at).boxed());
            }
            // A cluster may let a file close before the DataNodes have reported its last block.
            tokio::time::sleep(TICK * (1 << attempt)).await;
        }
        Err(Error::new(ErrorKind::Other, &file.path, "no DataNode has reported the last block"))
    }
}

impl FileSystem for Hdfs {
    fn abilities(&self) -> Abilities {
        Abilities { rename: true, conditions: false }
    }

    fn status(&self, path: &Uri) -> Result<FileStatus> {
        let found = self.call(path, async |client, path| client.get_file_info(path).await)?;
        Ok(status(path.clone(), &found))
    }

    fn list(&self, dir: &Uri, scope: &Scope<'_>) -> Result<Directory> {
        let before = self.status(dir)?;
        if before.kind != Kind::Directory {
            return Err(Error::not_found(dir));
        }
        // From here on, a change gives the directory another time.
        std::thread::sleep(TICK);
        let (found, mut entries) =
            (self.cluster.client.list_status_iter(text(dir)?, false), vec![]);
        self.wait(dir, async {
            // The limit is for each page, since a directory may have any number of them.
            let next = async || found.next().await.transpose();
            while let Some(entry) = self.cluster.in_time(next()).await? {
                let name = entry.path.rsplit('/').next().unwrap_or_default();
                if scope.includes(name.as_bytes()) {
                    entries.push(status(dir.join(name), &entry));
                }
            }
            Ok(())
        })?;
        let snapshot = self.status(dir)?.modified == before.modified;
        Ok(Directory { entries, broken: Vec::new(), snapshot })
    }

    fn open(&self, file: &FileStatus, range: Range<u64>) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(Download::new(&self.runtime, self, file, range)))
    }

    fn create(&self, path: &Uri, readers: Readers) -> Result<Box<dyn FileWriter>> {
        let mode = if readers == Readers::Owner { 0o600 } else { 0o666 };
        let options = WriteOptions::default().permission(mode).create_parent(false);
        let file = self.call(path, async |client, path| client.create(path, options).await)?;
        Ok(Box::new(write::Writer::new(self, path, file)))
    }

    fn delete(&self, file: &Uri) -> Result<()> {
        let deleted = self.call(file, async |client, path| client.delete(path, false).await);
        ErrorKind::NotFound.allow(deleted).map(drop)
    }

    fn check_name(&self, path: &Uri) -> Result<()> {
        if text(path)?
            .split('/')
            .any(|name| name.contains(':') || matches!(name, ".." | ".snapshot"))
        {
            let cause = "a name on HDFS cannot hold a colon, or be .. or .snapshot";
            return Err(Error::new(ErrorKind::Invalid, path, cause));
        }
        Ok(())
    }

    fn rename(&self, from: &Uri, to: &Uri) -> Result<()> {
        let target = text(to)?;
        match self.call(from, async |client, from| client.rename(from, target, false).await) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Err(Error::already_exists(to))
            }
            other => other,
        }
    }

    fn create_dir(&self, dir: &Uri) -> Result<()> {
        self.call(dir, async |client, dir| client.mkdirs(dir, 0o777, false).await)
    }

    fn delete_dir(&self, dir: &Uri) -> Result<()> {
        match ErrorKind::NotFound.allow(self.status(dir))? {
            Some(found) if found.kind == Kind::Directory => self.delete(dir),
            Some(_) => Err(Error::new(ErrorKind::Invalid, dir, "not a directory")),
            None => Ok(()),
        }
    }

    fn access(&self, path: &Uri) -> Result<Option<Access>> {
        self.call(path, async |client, path| {
            let found = client.get_file_info(path).await?;
            let list = unless_lists_are_off(client.get_acl_status(path).await)?;
            let mut entries = list.iter().flat_map(|list| &list.entries);
            // With a list, the group bits are only an upper bound, and any user may be singled out.
            let has_list = entries.any(|entry| entry.scope == AclEntryScope::Access);
            let mode = u32::from(found.permission) & if has_list { 0o1700 } else { 0o1777 };
            Ok(Some(Access { owner: found.owner, group: found.group, mode }))
        })
    }

    fn set(&self, path: &Uri, attribute: Attribute<'_>) -> Result<()> {
        self.call(path, async |client, path| match attribute {
            Attribute::Modified(time) => {
                let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
                client.set_times(path, since.as_millis() as u64, KEEP_TIME).await
            }
            Attribute::Mode(mode) => {
                unless_lists_are_off(client.remove_acl(path).await)?;
                client.set_permission(path, mode).await
            }
            Attribute::Owner(owner) => client.set_owner(path, Some(owner), None).await,
            Attribute::Group(group) => client.set_owner(path, None, Some(group)).await,
        })
    }

    fn is_being_written(&self, file: &FileStatus) -> Result<bool> {
        self.call(file.location(), async |_, path| Ok(!self.cluster.is_file_closed(path).await?))
    }
}
