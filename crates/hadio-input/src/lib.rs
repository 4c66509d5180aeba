//! Paths in, records out: list, recognise, plan and read on all cores.
