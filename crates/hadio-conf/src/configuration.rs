use std::collections::BTreeMap;
use std::fmt;

use crate::value::{parse_boolean, parse_integer};
use crate::{Error, Key, Origin, parse_size};

/// Settings by name. Every getter that takes a [`Key`] also knows its old names and its default.
#[derive(Clone, Default)]
pub struct Configuration {
    values: BTreeMap<String, (usize, String)>,
    assignments: usize,
}

impl Configuration {
    /// A configuration with nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a value.
    pub fn set(&mut self, name: &str, value: &str) {
        self.assignments += 1;
        self.values.insert(name.trim().to_owned(), (self.assignments, value.to_owned()));
    }

    /// Whether anything but the default gives the key a value.
    pub fn is_set(&self, key: &Key) -> bool {
        key.names().any(|name| self.values.contains_key(name))
    }

    /// The value with any blanks round it, for separators and delimiters.
    pub fn raw_text(&self, key: &Key) -> Result<Option<String>, Error> {
        let latest = key.names().filter_map(|name| self.values.get(name)).max();
        Ok(latest.map(|(_, value)| value.as_str()).or(key.default).map(str::to_owned))
    }

    /// The value without the blanks round it.
    pub fn text(&self, key: &Key) -> Result<Option<String>, Error> {
        self.parse(key, "text", |text| Some(text.to_owned()))
    }

    /// `true` or `false`, in any letter case.
    pub fn boolean(&self, key: &Key) -> Result<Option<bool>, Error> {
        self.parse(key, "true or false", parse_boolean)
    }

    /// A number of bytes, as [`parse_size`] reads it.
    pub fn size(&self, key: &Key) -> Result<Option<u64>, Error> {
        self.parse(key, "a size such as 65536, 64k or 128m", parse_size)
    }

    /// A decimal or `0x` hexadecimal integer.
    pub fn integer(&self, key: &Key) -> Result<Option<i64>, Error> {
        self.parse(key, "a whole number", parse_integer)
    }

    /// The trimmed value as `parse` reads it. If that gives `None`, the error ends in
    /// "but must be `accepted`".
    pub fn parse<T>(
        &self,
        key: &Key,
        accepted: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let Some(value) = self.raw_text(key)? else { return Ok(None) };
        parse(value.trim()).map(Some).ok_or_else(|| Error::Invalid {
            origin: Origin::Code,
            key: key.name.to_owned(),
            value,
            accepted: accepted.to_owned(),
        })
    }

    /// The trimmed value of a name that is only known at run time.
    pub fn lookup(&self, name: &str) -> Result<Option<String>, Error> {
        Ok(self.values.get(name).map(|(_, value)| value.trim().to_owned()))
    }

    /// The whole name and trimmed value of every setting whose name starts with `prefix`, sorted.
    pub fn with_prefix(&self, prefix: &str) -> Result<Vec<(String, String)>, Error> {
        let matching = self.values.iter().filter(|(name, _)| name.starts_with(prefix));
        Ok(matching.map(|(name, (_, value))| (name.clone(), value.trim().to_owned())).collect())
    }
}

impl fmt::Debug for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.values.keys()).finish()
    }
}
