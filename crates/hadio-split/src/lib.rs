//! Hadoop's input split planning, plain and combined.
