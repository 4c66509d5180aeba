//! The text records of one split, by Hadoop's ownership rule.
