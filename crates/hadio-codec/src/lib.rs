//! Hadoop's compression codecs and their stream formats, without a JVM.
