//! The hadio command: count, read, check and compact Hadoop's compressed files.
