use std::ffi::OsStr;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use hadio_conf::Configuration;

use crate::{Cat, Error, Input, Options};

/// Opens a file, directory or glob as the decoded bytes that `hadio cat` prints.
pub fn open(path: impl AsRef<OsStr>) -> Result<Decoded, Error> {
    Input::list([path], Options::new(&Configuration::new())?)?.open()
}

/// The decoded bytes of an [`Input`]. Other threads decode ahead, and stop once it is dropped.
/// Errors from reading wrap an [`Error`].
#[derive(Debug)]
pub struct Decoded {
    /// An empty buffer marks the end.
    buffers: Option<Receiver<Result<Vec<u8>, Error>>>,
    current: io::Cursor<Vec<u8>>,
}

struct Pipe(SyncSender<Result<Vec<u8>, Error>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(256 << 10)];
        if !bytes.is_empty() {
            self.0.send(Ok(bytes.to_vec())).map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Input {
    /// Reads the files as one stream of decoded bytes.
    pub fn open(self) -> Result<Decoded, Error> {
        let (sender, receiver) = sync_channel(4);
        let decode = move || {
            let end = self.cat(&Cat::default(), Pipe(sender.clone())).map(|_| Vec::new());
            // If this fails, the reader has gone and wants no more.
            sender.send(end).ok();
        };
        thread::Builder::new().spawn(decode).map_err(Error::Output)?;
        Ok(Decoded { buffers: Some(receiver), current: io::Cursor::default() })
    }
}

impl BufRead for Decoded {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if let Some(buffers) = &self.buffers
            && self.current.fill_buf()?.is_empty()
        {
            let buffer = buffers.recv().map_err(|_| io::Error::other("decoding has failed"))??;
            if buffer.is_empty() {
                self.buffers = None;
            }
            self.current = io::Cursor::new(buffer);
        }
        self.current.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.current.consume(count);
    }
}

impl Read for Decoded {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.current.read(out)
    }
}
