//! Tools for testing stores and the code that uses them. They panic when a check fails.

mod conformance;
mod faults;
mod memory;

pub use conformance::conformance;
pub use faults::{Fault, Faulty};
pub use memory::MemoryStore;
