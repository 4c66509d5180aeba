//! Writing a file through to the DataNodes' disks.

use std::io::{self, Write};

use bytes::Bytes;
use hdfs_native::HdfsError;

use super::Hdfs;
use crate::{FileWriter, Result, Uri};

pub(super) struct Writer {
    store: Hdfs,
    path: Uri,
    file: hdfs_native::file::FileWriter,
    is_empty: bool,
}

impl Writer {
    pub(super) fn new(store: &Hdfs, path: &Uri, file: hdfs_native::file::FileWriter) -> Self {
        Self { store: store.clone(), path: path.clone(), file, is_empty: true }
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.is_empty &= bytes.is_empty();
        let bytes = Bytes::copy_from_slice(bytes);
        Ok(self.store.wait(&self.path, self.file.write_bytes(bytes))?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl FileWriter for Writer {
    fn finish(mut self: Box<Self>) -> Result<()> {
        self.store.wait(&self.path, async {
            // Closing alone leaves the last block in the DataNodes' memory.
            match if self.is_empty { Ok(()) } else { self.file.hsync().await } {
                Err(HdfsError::OperationFailed(why)) if why.contains("erasure-coded") => {}
                other => other?,
            }
            self.file.close().await
        })
    }
}
