package com.hadoop.compression.lzo;

/** Aircompressor's codec under the name of hadoop-lzo's, which needs a native library. */
public final class LzoCodec extends io.airlift.compress.lzo.LzoCodec {}
