//! A small file in every format that is read.

use std::io::Write;

use lz4_flex::frame::{BlockMode, BlockSize, FrameEncoder, FrameInfo};

use crate::support::*;

pub(crate) struct Sample {
    pub(crate) codec: &'static str,
    pub(crate) name: &'static str,
    pub(crate) stored: Vec<u8>,
    /// Whether a checksum covers all the text.
    pub(crate) checked: bool,
    /// The bytes of the header, if a stream has no end marker and so may end just after it.
    pub(crate) open_header: Option<usize>,
}

pub(crate) fn raw_snappy(text: &[u8]) -> Vec<u8> {
    snap::raw::Encoder::new().compress_vec(text).unwrap()
}

pub(crate) fn hadoop_block(text_len: usize, chunks: &[Vec<u8>]) -> Vec<u8> {
    let mut block = (text_len as u32).to_be_bytes().to_vec();
    for chunk in chunks {
        block.extend((chunk.len() as u32).to_be_bytes());
        block.extend(chunk);
    }
    block
}

fn framed_snappy(text: &[u8]) -> Vec<u8> {
    let mut writer = snap::write::FrameEncoder::new(Vec::new());
    writer.write_all(text).unwrap();
    writer.into_inner().unwrap()
}

fn snappy_java(text: &[u8]) -> Vec<u8> {
    let mut stored = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01".to_vec();
    for chunk in text.chunks(32 << 10).map(raw_snappy) {
        stored.extend((chunk.len() as u32).to_be_bytes());
        stored.extend(chunk);
    }
    stored
}

fn lz4_frame(text: &[u8]) -> Vec<u8> {
    let info = FrameInfo::new()
        .block_size(BlockSize::Max64KB)
        .block_mode(BlockMode::Linked)
        .content_size(Some(text.len() as u64))
        .block_checksums(true)
        .content_checksum(true);
    let mut writer = FrameEncoder::with_frame_info(info, Vec::new());
    writer.write_all(text).unwrap();
    writer.finish().unwrap()
}

fn lz4_legacy(text: &[u8]) -> Vec<u8> {
    let block = lz4_flex::block::compress(text);
    [b"\x02\x21\x4c\x18", &(block.len() as u32).to_le_bytes(), &block[..]].concat()
}

fn lz4_java(text: &[u8]) -> Vec<u8> {
    let mut stored = Vec::new();
    for chunk in text.chunks(32 << 10) {
        let block = lz4_flex::block::compress(chunk);
        let checksum = twox_hash::XxHash32::oneshot(0x9747_b28c, chunk) & 0x0fff_ffff;
        stored.extend(b"LZ4Block\x25");
        stored.extend(
            [block.len() as u32, chunk.len() as u32, checksum].map(u32::to_le_bytes).as_flattened(),
        );
        stored.extend(block);
    }
    [&stored, &b"LZ4Block\x15"[..], &[0; 12]].concat()
}

/// `text` as one stream of each format.
pub(crate) fn samples(text: &[u8]) -> Vec<Sample> {
    let sample = |codec, name, stored, checked, open_header| Sample {
        codec,
        name,
        stored,
        checked,
        open_header,
    };
    let ours = |name, file, checked| sample(name, file, encode(&*codec(name), text), checked, None);
    vec![
        ours("gzip", "a.gz", true),
        ours("deflate", "a.deflate", true),
        ours("bzip2", "a.bz2", true),
        ours("zstd", "a.zst", true),
        ours("lzop", "a.lzo", true),
        ours("snappy", "a.snappy", false),
        ours("lz4", "a.lz4", false),
        ours("lzo", "a.lzo_deflate", false),
        sample("snappy-framed", "a.sz", framed_snappy(text), true, Some(10)),
        sample("snappy-java", "a.snappy", snappy_java(text), false, Some(16)),
        sample("lz4-frame", "a.lz4", lz4_frame(text), true, None),
        sample("lz4-legacy", "a.lz4", lz4_legacy(text), false, Some(4)),
        sample("lz4-java", "a.lz4", lz4_java(text), true, None),
    ]
}
