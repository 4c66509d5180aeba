//! Reading concatenated gzip members or zlib streams.

use std::io;

use crc32fast::Hasher;
use flate2::{Decompress, DecompressError, FlushDecompress, Status};

use super::{GZIP_MAGIC, METHOD, Wrapper, starts_zlib_header};
use crate::input::{Format, Input};
use crate::{Cause, Quirk};

#[derive(Clone, Copy)]
enum Next {
    Header,
    Body,
    Trailer,
}

pub(super) struct Inflater {
    wrapper: Wrapper,
    /// It handles zlib's wrapper itself, but not gzip's.
    inflate: Decompress,
    crc: Hasher,
    next: Next,
    padding: Option<u64>,
}

impl Inflater {
    pub(super) fn new(wrapper: Wrapper) -> Self {
        Self {
            wrapper,
            inflate: Decompress::new(wrapper == Wrapper::Zlib),
            crc: Hasher::new(),
            next: Next::Header,
            padding: None,
        }
    }

    /// Says whether there is another member.
    fn start_member(&mut self, input: &mut Input<'_>) -> io::Result<bool> {
        input.mark_intact();
        let offset = input.offset();
        let Some(&first) = input.peek()?.first() else {
            return Ok(false);
        };
        if first == 0 && offset > 0 {
            if !input.only_zeros_remain()? {
                return Err(input.no_stream("deflate"));
            }
            self.padding = Some(offset);
            return Ok(false);
        }
        match self.wrapper {
            Wrapper::Gzip => skip_gzip_header(input)?,
            Wrapper::Zlib if starts_zlib_header(first) => {}
            Wrapper::Zlib => return Err(input.no_stream("zlib")),
        }
        self.inflate.reset(self.wrapper == Wrapper::Zlib);
        self.crc.reset();
        Ok(true)
    }

    fn inflate(&mut self, input: &mut Input<'_>, out: &mut [u8]) -> io::Result<usize> {
        let (read_before, written_before) = (self.inflate.total_in(), self.inflate.total_out());
        let stored = input.peek()?;
        let at_end = stored.is_empty();
        let status = self.inflate.decompress(stored, out, FlushDecompress::None);
        input.consume((self.inflate.total_in() - read_before) as usize);
        let written = (self.inflate.total_out() - written_before) as usize;
        match status {
            Ok(Status::StreamEnd) => self.next = Next::Trailer,
            Ok(_) if at_end && written == 0 => return Err(input.cut()),
            Ok(_) => {}
            Err(error) => return Err(input.damage(cause(&error))),
        }
        if self.wrapper == Wrapper::Gzip {
            self.crc.update(&out[..written]);
        }
        Ok(written)
    }
}

impl Format for Inflater {
    fn reset(&mut self) {
        self.next = Next::Header;
        self.padding = None;
    }

    fn read(&mut self, input: &mut Input<'_>, out: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.next {
                Next::Header => match self.start_member(input)? {
                    true => self.next = Next::Body,
                    false => return Ok(0),
                },
                Next::Body => match self.inflate(input, out)? {
                    0 => {}
                    written => return Ok(written),
                },
                Next::Trailer => {
                    if self.wrapper == Wrapper::Gzip {
                        let crc = input.u32_le()?;
                        input.check(crc, self.crc.clone().finalize())?;
                        let len = input.u32_le()?;
                        input.check(len, self.inflate.total_out() as u32)?;
                    }
                    self.next = Next::Header;
                }
            }
        }
    }

    fn quirks(&self) -> Vec<Quirk> {
        self.padding.map(|offset| Quirk::Padding { offset }).into_iter().collect()
    }
}

fn cause(error: &DecompressError) -> Cause {
    match error.message() {
        Some(message) if message.contains("checksum") => Cause::Checksum,
        Some(_) => Cause::corrupt("invalid deflate stream"),
        None => Cause::Unsupported("a preset dictionary"),
    }
}

fn skip_gzip_header(input: &mut Input<'_>) -> io::Result<()> {
    const HEADER_CRC: u8 = 0x02;
    const EXTRA: u8 = 0x04;
    const NAME: u8 = 0x08;
    const COMMENT: u8 = 0x10;
    const RESERVED: u8 = 0xe0;
    input.expect(GZIP_MAGIC, "gzip")?;
    let fixed @ [method, flags, ..] = input.array::<8>()?;
    if method != METHOD || flags & RESERVED != 0 {
        return Err(input.damage(Cause::corrupt("invalid gzip header")));
    }
    if flags == 0 {
        return Ok(());
    }
    let mut crc = Hasher::new();
    crc.update(GZIP_MAGIC);
    crc.update(&fixed);
    if flags & EXTRA != 0 {
        let len = input.array()?;
        crc.update(&len);
        input.pass(u16::from_le_bytes(len).into(), |part| crc.update(part))?;
    }
    for field in [NAME, COMMENT] {
        let mut ended = flags & field == 0;
        while !ended {
            let available = input.peek()?;
            let nul = available.iter().position(|&byte| byte == 0);
            let len = nul.map_or(available.len().max(1), |at| at + 1);
            input.pass(len, |part| crc.update(part))?;
            ended = nul.is_some();
        }
    }
    if flags & HEADER_CRC != 0 {
        let recorded = u16::from_le_bytes(input.array()?);
        input.check(recorded, crc.finalize() as u16)?;
    }
    Ok(())
}
