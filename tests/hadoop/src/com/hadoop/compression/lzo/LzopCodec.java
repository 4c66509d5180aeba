package com.hadoop.compression.lzo;

/** Aircompressor's codec under the name of hadoop-lzo's, which needs a native library. */
public final class LzopCodec extends io.airlift.compress.lzo.LzopCodec {}
