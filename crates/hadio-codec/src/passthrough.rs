//! Hadoop's way to switch decoding off for a suffix.

use std::io::{self, BufRead};

use hadio_conf::Configuration;

use crate::{Codec, Decoder, Encoder, Error, keys};

pub(crate) const CLASS: &str = "org.apache.hadoop.io.compress.PassthroughCodec";

#[derive(Debug)]
pub(crate) struct Passthrough {
    extension: String,
}

impl Passthrough {
    pub(crate) fn new(conf: &Configuration) -> Result<Self, Error> {
        let extension = conf.text(&keys::PASSTHROUGH_EXTENSION)?.unwrap_or_default();
        Ok(Self { extension: format!(".{}", extension.trim_start_matches('.')) })
    }
}

impl Codec for Passthrough {
    fn name(&self) -> &str {
        "passthrough"
    }

    fn aliases(&self) -> &[&str] {
        &[]
    }

    fn class_names(&self) -> &[&str] {
        &[CLASS]
    }

    fn extension(&self) -> &str {
        &self.extension
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(Unchanged)
    }

    fn encoder(&self, _conf: &Configuration) -> Result<Box<dyn Encoder>, Error> {
        Err(Error::ReadOnly(self.name().to_owned()))
    }
}

struct Unchanged;

impl Decoder for Unchanged {
    fn reset(&mut self) {}

    fn read(&mut self, src: &mut dyn BufRead, out: &mut [u8]) -> io::Result<usize> {
        src.read(out)
    }
}
