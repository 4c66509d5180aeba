//! Hadoop's Configuration: site XML, properties files and old key names.

mod configuration;
mod error;
mod key;
mod origin;
mod value;

pub use configuration::Configuration;
pub use error::Error;
pub use key::Key;
pub use origin::Origin;
pub use value::parse_size;
