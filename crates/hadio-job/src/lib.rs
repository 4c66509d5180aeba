//! Map, combine, shuffle and reduce over Hadoop's files, without a JVM.
