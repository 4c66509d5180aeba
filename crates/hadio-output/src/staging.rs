//! The hidden folder in which attempts write.

use std::io::{self, BufWriter, Read, Write};
use std::sync::Arc;
use std::time::SystemTime;

use hadio_fs::{
    Attribute, Error, ErrorKind, FileStatus, FileSystem, FileSystems, FileWriter, Name, Readers,
    Uri,
};
use serde::{Deserialize, Serialize};

use crate::Result;

const BUFFER_LEN: usize = 256 << 10;

/// The folder in which tasks write their files, each attempt under a name of its own.
#[derive(Clone, Debug)]
pub struct Staging {
    pub(crate) store: Arc<dyn FileSystem>,
    pub(crate) folder: Uri,
}

/// A finished file in a [`Staging`] folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// Its path within the output directory, once committed.
    pub name: Name,
    /// Tells this attempt's file from the others of that name.
    pub attempt: String,
    /// The stored length in bytes.
    pub len: u64,
    /// The CRC-32 of the stored bytes.
    pub crc32: u32,
}

impl Staging {
    /// The staging folder at `folder`, which may be another process's.
    pub fn new(stores: &FileSystems, folder: &Uri) -> Result<Self> {
        Ok(Self { store: stores.get(folder)?, folder: folder.clone() })
    }

    /// All that a task in another process needs to know.
    pub fn folder(&self) -> &Uri {
        &self.folder
    }

    /// Starts an attempt at the file `name`, which may lie in sub-folders.
    pub fn create(&self, name: impl AsRef<[u8]>) -> Result<PartFile> {
        let attempt = format!("{:032x}", fastrand::u128(..));
        let part = Part { name: name.as_ref().into(), attempt, len: 0, crc32: 0 };
        let path = self.path_of(&part)?;
        let writer =
            BufWriter::with_capacity(BUFFER_LEN, self.store.create(&path, Readers::Default)?);
        let (store, hasher) = (self.store.clone(), crc32fast::Hasher::new());
        Ok(PartFile { store, path, writer, hasher, part, modified: None })
    }

    /// Reads a part back. A wrong checksum is an error in place of the last bytes.
    pub fn open(&self, part: &Part) -> Result<impl Read + Send + use<>> {
        let file = self.status(part)?;
        let reader = self.store.open(&file, 0..file.len)?;
        let hasher = crc32fast::Hasher::new();
        Ok(CheckedReader { reader, path: file.path, left: part.len, crc32: part.crc32, hasher })
    }

    /// The status of a part's hidden file, which must have the recorded length.
    pub fn status(&self, part: &Part) -> Result<FileStatus> {
        let file = self.store.status(&self.path_of(part)?)?;
        if file.len != part.len {
            let cause =
                format!("{} has {} bytes, but {} were written", part.name, file.len, part.len);
            return Err(Error::new(ErrorKind::Changed, &file.path, cause).into());
        }
        Ok(file)
    }

    fn path_of(&self, part: &Part) -> Result<Uri> {
        if !part.name.is_relative_path() || !part.attempt.bytes().all(|b| b.is_ascii_hexdigit()) {
            let cause = format!("{:?} is not a part within the output directory", part.name);
            return Err(Error::new(ErrorKind::Invalid, &self.folder, cause).into());
        }
        Ok(self.folder.join(format!("attempt-{}", part.attempt)))
    }
}

/// One attempt at a file, written as it is. It is buffered. Dropping it publishes nothing.
pub struct PartFile {
    store: Arc<dyn FileSystem>,
    path: Uri,
    writer: BufWriter<Box<dyn FileWriter>>,
    hasher: crc32fast::Hasher,
    part: Part,
    modified: Option<SystemTime>,
}

impl PartFile {
    /// Gives the finished file this modification time, if the store can.
    pub fn set_modified(&mut self, time: SystemTime) {
        self.modified = Some(time);
    }

    /// The hidden path, for errors.
    pub fn path(&self) -> &Uri {
        &self.path
    }

    /// Makes the file durable.
    pub fn finish(self) -> Result<Part> {
        let writer = self.writer.into_inner();
        writer.map_err(|error| Error::io(&self.path, error.into_error()))?.finish()?;
        if let Some(time) = self.modified {
            self.store.set(&self.path, Attribute::Modified(time))?;
        }
        Ok(Part { crc32: self.hasher.finalize(), ..self.part })
    }
}

impl Write for PartFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.writer.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        self.part.len += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

struct CheckedReader {
    reader: Box<dyn Read + Send>,
    path: Uri,
    left: u64,
    crc32: u32,
    hasher: crc32fast::Hasher,
}

impl Read for CheckedReader {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buf)?;
        self.hasher.update(&buf[..count]);
        self.left = self.left.saturating_sub(count as u64);
        if self.left == 0 && self.hasher.clone().finalize() != self.crc32 {
            let cause = "the file's checksum is not that of the bytes that were written";
            return Err(Error::new(ErrorKind::Changed, &self.path, cause).into());
        }
        Ok(count)
    }
}
