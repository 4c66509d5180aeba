//! Which assignment of a name is in force.
//!
//! Old names are known only to the `Key` that a getter is given, so the store keeps every
//! assignment and decides between a setting's names when it is read.

use std::collections::BTreeMap;

use crate::Origin;

#[derive(Clone)]
pub(crate) struct Assignment {
    /// Its place among all assignments, under any name.
    pub(crate) order: usize,
    pub(crate) name: String,
    pub(crate) value: String,
    pub(crate) origin: Origin,
}

/// A definition read from a file.
pub(crate) struct Property {
    pub(crate) name: String,
    pub(crate) value: Option<String>,
    pub(crate) is_final: bool,
    pub(crate) origin: Origin,
}

#[derive(Clone, Default)]
struct History {
    loaded: Vec<Assignment>,
    /// The order of the first final definition.
    locked_at: Option<usize>,
    /// The last value from code or a flag.
    overridden: Option<Assignment>,
}

#[derive(Clone, Default)]
pub(crate) struct Store {
    histories: BTreeMap<String, History>,
    next_order: usize,
}

impl Store {
    pub(crate) fn add_loaded(&mut self, Property { name, value, is_final, origin }: Property) {
        let (order, history) = self.next(&name);
        history.loaded.extend(value.map(|value| Assignment { order, name, value, origin }));
        if is_final {
            history.locked_at.get_or_insert(order);
        }
    }

    pub(crate) fn add_override(&mut self, name: String, value: String, origin: Origin) {
        let (order, history) = self.next(&name);
        history.overridden = Some(Assignment { order, name, value, origin });
    }

    fn next(&mut self, name: &str) -> (usize, &mut History) {
        self.next_order += 1;
        (self.next_order, self.histories.entry(name.to_owned()).or_default())
    }

    /// The assignment in force for the setting that has these names.
    pub(crate) fn get<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Option<&Assignment> {
        let histories: Vec<_> = names.into_iter().filter_map(|n| self.histories.get(n)).collect();
        let lock = histories.iter().filter_map(|history| history.locked_at).min();
        let overrides = histories.iter().filter_map(|history| history.overridden.as_ref());
        let loaded = histories.iter().filter_map(|History { loaded, .. }| {
            let unlocked = loaded.partition_point(|a| lock.is_none_or(|lock| a.order <= lock));
            loaded[..unlocked].last()
        });
        overrides.max_by_key(|a| a.order).or(loaded.max_by_key(|a| a.order))
    }

    /// The assignment in force for each name on its own, sorted by name.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Assignment> {
        self.histories.keys().filter_map(|name| self.get([name.as_str()]))
    }
}
