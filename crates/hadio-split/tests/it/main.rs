//! The planners against Hadoop's own plans, and their invariants on random input.

mod invariants;
mod vectors;
