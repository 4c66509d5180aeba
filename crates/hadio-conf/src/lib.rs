//! Hadoop's Configuration: site XML, properties files and old key names.
