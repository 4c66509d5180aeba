//! Writing one gzip member or zlib stream, at one go or from pieces.

use std::io::{self, Write};

use flate2::{Compress, Compression, FlushCompress, Status};
use hadio_conf::Configuration;

use super::{Wrapper, short};
use crate::{Encoder, Error, Joiner, Piece, PieceEncoder, PieceEncoding, keys};

/// A piece starts with no history to match against, which costs little at this length.
const PIECE_LEN: usize = 2 << 20;
const EMPTY_FINAL_BLOCK: &[u8] = &[0x03, 0x00];

#[derive(Clone, Copy)]
pub(super) struct Deflating {
    wrapper: Wrapper,
    level: u32,
}

impl Deflating {
    pub(super) fn new(wrapper: Wrapper, conf: &Configuration) -> Result<Self, Error> {
        Ok(Self { wrapper, level: keys::zlib_level(conf)? })
    }

    pub(super) fn stream_encoder(self) -> Box<dyn Encoder> {
        let (deflater, envelope) = (Deflater::new(self), Envelope::new(self));
        Box::new(StreamEncoder { deflater, envelope, held: Vec::new() })
    }

    /// The bytes that Hadoop writes.
    fn header(self) -> &'static [u8] {
        match (self.wrapper, self.level) {
            (Wrapper::Gzip, _) => b"\x1f\x8b\x08\0\0\0\0\0\0\0",
            (Wrapper::Zlib, 0..=1) => b"\x78\x01",
            (Wrapper::Zlib, 2..=5) => b"\x78\x5e",
            (Wrapper::Zlib, 6) => b"\x78\x9c",
            (Wrapper::Zlib, _) => b"\x78\xda",
        }
    }
}

impl PieceEncoding for Deflating {
    fn piece_len(&self) -> usize {
        PIECE_LEN
    }

    fn encoder(&self) -> Box<dyn PieceEncoder> {
        Box::new(Deflater::new(*self))
    }

    fn joiner(&self) -> Box<dyn Joiner> {
        Box::new(Envelope::new(*self))
    }
}

/// The wrapper's checksum of some text, and the length of that text.
#[derive(Clone, Copy)]
struct Checksum {
    wrapper: Wrapper,
    value: u32,
    len: u64,
}

impl Checksum {
    fn new(wrapper: Wrapper) -> Self {
        Self { wrapper, value: u32::from(wrapper == Wrapper::Zlib), len: 0 }
    }

    fn update(&mut self, text: &[u8]) {
        self.len += text.len() as u64;
        self.value = match self.wrapper {
            Wrapper::Gzip => {
                let mut crc = crc32fast::Hasher::new_with_initial(self.value);
                crc.update(text);
                crc.finalize()
            }
            Wrapper::Zlib => {
                let mut adler = simd_adler32::Adler32::from_checksum(self.value);
                adler.write(text);
                adler.finish()
            }
        };
    }

    /// As `update`, knowing only the checksum and the length of the text.
    fn append(&mut self, value: u32, len: u64) {
        self.len += len;
        self.value = match self.wrapper {
            Wrapper::Gzip => {
                let mut crc = crc32fast::Hasher::new_with_initial(self.value);
                crc.combine(&crc32fast::Hasher::new_with_initial_len(value, len));
                crc.finalize()
            }
            Wrapper::Zlib => {
                // The low half is 1 plus the sum of the bytes; the high half sums the low halves.
                const MODULUS: u64 = 65_521;
                let halves = |adler: u32| (u64::from(adler & 0xffff), u64::from(adler >> 16));
                let ((low, high), (next_low, next_high)) = (halves(self.value), halves(value));
                let sum_so_far = low + MODULUS - 1;
                let high = (high + next_high + len % MODULUS * sum_so_far) % MODULUS;
                ((high << 16) | ((sum_so_far + next_low) % MODULUS)) as u32
            }
        };
    }
}

/// What goes round the deflate blocks.
struct Envelope {
    options: Deflating,
    checksum: Checksum,
    opened: bool,
}

impl Envelope {
    fn new(options: Deflating) -> Self {
        Self { options, checksum: Checksum::new(options.wrapper), opened: false }
    }

    fn open(&mut self, dst: &mut dyn Write) -> io::Result<()> {
        if !std::mem::replace(&mut self.opened, true) {
            dst.write_all(self.options.header())?;
        }
        Ok(())
    }

    fn close(&mut self, dst: &mut dyn Write) -> io::Result<()> {
        let Checksum { wrapper, value, len } =
            std::mem::replace(self, Self::new(self.options)).checksum;
        match wrapper {
            Wrapper::Gzip => {
                dst.write_all([value.to_le_bytes(), (len as u32).to_le_bytes()].as_flattened())
            }
            Wrapper::Zlib => dst.write_all(&value.to_be_bytes()),
        }
    }
}

impl Joiner for Envelope {
    fn append(&mut self, piece: &Piece, dst: &mut dyn Write) -> io::Result<()> {
        let [checksum, len] = piece.notes[..] else {
            return Err(io::Error::other("not a piece of a deflate stream"));
        };
        self.open(dst)?;
        self.checksum.append(checksum as u32, len);
        dst.write_all(&piece.stored)
    }

    fn finish(&mut self, dst: &mut dyn Write) -> io::Result<()> {
        self.open(dst)?;
        dst.write_all(EMPTY_FINAL_BLOCK)?;
        self.close(dst)
    }
}

/// Makes bare deflate blocks.
struct Deflater {
    wrapper: Wrapper,
    level: Compression,
    compress: Compress,
    buffer: Vec<u8>,
}

impl Deflater {
    fn new(Deflating { wrapper, level }: Deflating) -> Self {
        Self {
            wrapper,
            level: Compression::new(level),
            compress: Compress::new(Compression::new(level), false),
            buffer: vec![0; 128 << 10],
        }
    }

    fn run(
        &mut self,
        mut text: &[u8],
        flush: FlushCompress,
        dst: &mut dyn Write,
    ) -> io::Result<()> {
        loop {
            let (read_before, written_before) =
                (self.compress.total_in(), self.compress.total_out());
            let status = self.compress.compress(text, &mut self.buffer, flush)?;
            text = &text[(self.compress.total_in() - read_before) as usize..];
            let written = (self.compress.total_out() - written_before) as usize;
            dst.write_all(&self.buffer[..written])?;
            let drained = text.is_empty() && written < self.buffer.len();
            if status == Status::StreamEnd || (drained && flush != FlushCompress::Finish) {
                return Ok(());
            }
        }
    }
}

impl PieceEncoder for Deflater {
    fn encode(&mut self, text: &[u8], piece: &mut Piece) -> io::Result<()> {
        piece.clear();
        // After a mere reset, the bytes would depend on what this encoder compressed before.
        self.compress = Compress::new(self.level, false);
        // A sync flush ends on a whole byte without ending the stream.
        self.run(text, FlushCompress::Sync, &mut piece.stored)?;
        let mut checksum = Checksum::new(self.wrapper);
        checksum.update(text);
        piece.notes.extend([checksum.value.into(), checksum.len]);
        Ok(())
    }
}

struct StreamEncoder {
    deflater: Deflater,
    envelope: Envelope,
    /// All of the text, for as long as it is short.
    held: Vec<u8>,
}

impl StreamEncoder {
    fn is_short(&self) -> bool {
        self.envelope.checksum.len <= short::MAX_LEN as u64 && self.envelope.options.level > 0
    }
}

impl Encoder for StreamEncoder {
    fn write(&mut self, data: &[u8], dst: &mut dyn Write) -> io::Result<()> {
        self.envelope.open(dst)?;
        self.envelope.checksum.update(data);
        if self.is_short() {
            self.held.extend_from_slice(data);
            return Ok(());
        }
        if !self.held.is_empty() {
            self.deflater.run(&self.held, FlushCompress::None, dst)?;
            self.held.clear();
        }
        self.deflater.run(data, FlushCompress::None, dst)
    }

    fn finish(&mut self, dst: &mut dyn Write) -> io::Result<()> {
        self.envelope.open(dst)?;
        if self.is_short() && !short::repeats(&self.held) {
            let len = short::literal_block(&self.held, &mut self.deflater.buffer);
            dst.write_all(&self.deflater.buffer[..len])?;
        } else {
            self.deflater.run(&self.held, FlushCompress::Finish, dst)?;
            self.deflater.compress.reset();
        }
        self.held.clear();
        self.envelope.close(dst)
    }
}
