package org.apache.hadoop.io.compress;

/** Aircompressor's codec, in place of Hadoop's class of this name, which needs libhadoop. */
public final class ZStandardCodec extends io.airlift.compress.zstd.ZstdCodec {}
