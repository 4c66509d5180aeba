//! Fields and fast filters for log and table records.
