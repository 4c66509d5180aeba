//! Local, HDFS and S3 files behind one trait, with Hadoop's globs.
