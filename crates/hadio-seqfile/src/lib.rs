//! Read, split and write Hadoop SequenceFiles.
