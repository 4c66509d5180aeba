//! Decoding one stream on other threads.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::thread;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use crate::damage::Fuse;
use crate::input::{Backlog, room};
use crate::refill::{HISTORY_LEN, REFILL_LEN};
use crate::workers::{JOBS_PER_THREAD, Job, Workers, stopped};
use crate::{Codec, Cutter, Decoder, Quirk, StoredPiece};

/// A plain decoder fills half of a buffer this long, since each hand-over costs it a wake-up call.
const BUFFER_LEN: usize = 4 * REFILL_LEN;
/// How many decoded buffers may wait for the reader.
const READY_BUFFERS: usize = 2;

/// Reads the decoded bytes of a source while other threads decode ahead.
///
/// A codec with a [`Cutter`] decodes on several threads, any other on one. Bytes and errors are
/// those of a [`Reader`](crate::Reader). Memory grows with the threads, not with the input. Once
/// the reader is dropped, the threads end after the step that they are in.
pub struct ParallelReader {
    messages: Receiver<io::Result<Message>>,
    spent: Sender<Vec<u8>>,
    current: Backlog,
    /// Set at the clean end.
    quirks: Option<Vec<Quirk>>,
    fuse: Fuse,
}

enum Message {
    /// A buffer, and where in it the text is.
    Text(Vec<u8>, Range<usize>),
    End(Vec<Quirk>),
}

impl ParallelReader {
    /// Starts decoding `src` on up to `threads` threads. It fails only if no thread can be started.
    pub fn new(
        codec: &dyn Codec,
        src: impl BufRead + Send + 'static,
        threads: usize,
    ) -> io::Result<Self> {
        let (sender, messages) = bounded(READY_BUFFERS);
        let (spent, recycled) = unbounded();
        let driver = Driver { src, outlet: Outlet { sender, recycled } };
        let builder = thread::Builder::new().name("hadio-read".to_owned());
        match codec.cutter().filter(|_| threads > 1) {
            Some(cutter) => {
                builder.spawn(move || driver.run(|driver| driver.decode_pieces(cutter, threads)))?
            }
            None => {
                let decoder = codec.decoder();
                builder.spawn(move || driver.run(|driver| driver.decode_plainly(decoder, &[])))?
            }
        };
        Ok(Self {
            messages,
            spent,
            current: Backlog::default(),
            quirks: None,
            fuse: Fuse::default(),
        })
    }

    /// The decoder's [`quirks`](Decoder::quirks), once the end has been read.
    pub fn quirks(&self) -> &[Quirk] {
        self.quirks.as_deref().unwrap_or_default()
    }
}

impl BufRead for ParallelReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.current.unread().is_empty() && self.quirks.is_none() {
            match self.fuse.guard(|| self.messages.recv().map_err(stopped)?)? {
                Message::Text(buffer, text) => {
                    // After the last buffer nobody is there to take this one.
                    let _ = self.spent.send(std::mem::replace(&mut self.current.buffer, buffer));
                    self.current.hold(text.end);
                    self.current.consume(text.start);
                }
                Message::End(quirks) => self.quirks = Some(quirks),
            }
        }
        Ok(self.current.unread())
    }

    fn consume(&mut self, len: usize) {
        self.current.consume(len);
    }
}

impl Read for ParallelReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        Ok(self.current.hand_out(out))
    }
}

/// The driver's end of the channels to the reader.
struct Outlet {
    sender: Sender<io::Result<Message>>,
    recycled: Receiver<Vec<u8>>,
}

impl Outlet {
    fn buffer(&self) -> Vec<u8> {
        self.recycled.try_recv().unwrap_or_default()
    }

    fn send(&self, buffer: Vec<u8>, text: Range<usize>) -> io::Result<()> {
        self.sender.send(Ok(Message::Text(buffer, text))).map_err(stopped)
    }
}

struct Decoding {
    piece: Box<dyn StoredPiece>,
    stored: Vec<u8>,
    text: Vec<u8>,
    decoded_len: Option<usize>,
}

impl Job for Decoding {
    type Tools = ();

    fn run(&mut self, (): &mut ()) {
        if !self.piece.is_last() {
            self.decoded_len = self.piece.decode(&self.stored, &mut self.text);
        }
    }
}

/// The thread that owns the source.
struct Driver<R> {
    src: R,
    outlet: Outlet,
}

impl<R: BufRead> Driver<R> {
    fn run(mut self, decode: impl FnOnce(&mut Self) -> io::Result<Vec<Quirk>>) {
        let end = decode(&mut self).map(Message::End);
        // This fails only if the reader is gone.
        let _ = self.outlet.sender.send(end);
    }

    /// Decodes `taken`, which was consumed from the source already, and then the source.
    fn decode_plainly(
        &mut self,
        mut decoder: Box<dyn Decoder>,
        taken: &[u8],
    ) -> io::Result<Vec<Quirk>> {
        let mut src = taken.chain(&mut self.src);
        let (mut text, mut held) = (self.outlet.buffer(), 0..0);
        loop {
            let mut read = Ok(1);
            // A stream of tiny members must not cost a hand-over for each.
            while held.len() < BUFFER_LEN / 2 && matches!(read, Ok(1..)) {
                read = decoder.refill(&mut src, room(&mut text, 0, BUFFER_LEN), &mut held);
            }
            let (mut next, history) =
                (self.outlet.buffer(), held.end.saturating_sub(HISTORY_LEN)..held.end);
            room(&mut next, 0, BUFFER_LEN)[history.clone()].copy_from_slice(&text[history]);
            self.outlet.send(std::mem::replace(&mut text, next), held.clone())?;
            held.start = held.end;
            if read? == 0 {
                return Ok(decoder.quirks());
            }
        }
    }

    fn decode_pieces(
        &mut self,
        mut cutter: Box<dyn Cutter>,
        threads: usize,
    ) -> io::Result<Vec<Quirk>> {
        let mut workers = Workers::new(threads);
        let mut in_flight = VecDeque::new();
        let mut spare = Vec::new();
        let mut cutting = Ok(true);
        let resumed = loop {
            while matches!(cutting, Ok(true)) && in_flight.len() / JOBS_PER_THREAD < threads {
                let mut stored = std::mem::take(&mut spare);
                stored.clear();
                cutting = cutter.cut(&mut self.src, &mut stored).and_then(|piece| {
                    let more = !piece.is_last();
                    in_flight.push_back(workers.submit(Decoding {
                        piece,
                        stored,
                        text: self.outlet.buffer(),
                        decoded_len: None,
                    })?);
                    Ok(more)
                });
            }
            let Some(done) = in_flight.pop_front() else {
                return Err(cutting.err().unwrap_or_else(|| stopped(())));
            };
            let job: Decoding = done.wait()?;
            match job.decoded_len {
                Some(len) => self.outlet.send(job.text, 0..len)?,
                None => break job,
            }
            spare = job.stored;
        };
        // A failed cut took bytes from the source that no piece holds.
        cutting?;
        let mut taken = resumed.stored;
        for done in in_flight {
            taken.extend(done.wait()?.stored);
        }
        drop(workers);
        self.decode_plainly(resumed.piece.resume(), &taken)
    }
}
