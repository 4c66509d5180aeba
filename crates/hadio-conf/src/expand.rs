//! `${name}` and `${env.NAME}` references.

use std::env;
use std::ops::Range;

use crate::Error;
use crate::store::{Assignment, Store};

const MAX_SUBSTITUTIONS: usize = 64;
const MAX_EXPANDED_LEN: usize = 64 << 10;

/// The value with its references replaced. `visit` is told each name that is looked up.
///
/// As in Hadoop, expansion stops at the first name without a value, and at a self-reference.
pub(crate) fn expand(
    store: &Store,
    assignment: &Assignment,
    mut visit: impl FnMut(&str),
) -> Result<String, Error> {
    let mut text = assignment.value.clone();
    let mut substitutions = 0;
    while let Some(span) = first_reference(&text) {
        let reference = &text[span.clone()];
        let (name, value) = look_up(store, &reference[2..reference.len() - 1]);
        visit(name);
        let Some(value) = value.filter(|value| !value.contains(reference)) else { break };
        text.replace_range(span, &value);
        substitutions += 1;
        if substitutions > MAX_SUBSTITUTIONS || text.len() > MAX_EXPANDED_LEN {
            return Err(runaway(assignment));
        }
    }
    Ok(text)
}

pub(crate) fn runaway(assignment: &Assignment) -> Error {
    Error::Runaway { origin: assignment.origin.clone(), key: assignment.name.clone() }
}

/// The first `${name}` whose name holds no other reference.
fn first_reference(text: &str) -> Option<Range<usize>> {
    text.match_indices("${").find_map(|(start, _)| {
        let rest = &text[start + 2..];
        let len = rest.find(['}', '$', ' '])?;
        (len > 0 && rest[len..].starts_with('}')).then_some(start..start + len + 3)
    })
}

/// The name within a reference, without any default, and what the reference stands for.
fn look_up<'a>(store: &Store, reference: &'a str) -> (&'a str, Option<String>) {
    if !reference.starts_with("env.") {
        let value = store.get([reference]).map(|assignment| assignment.value.clone());
        return (reference, value.or_else(|| java_property(reference)));
    }
    let variable = |name: &str| env::var(&name["env.".len()..]).ok();
    let Some((name, default)) = reference.split_once('-') else {
        return (reference, variable(reference));
    };
    let (name, value) = match name.strip_suffix(':') {
        Some(name) => (name, variable(name).filter(|value| !value.is_empty())),
        None => (name, variable(name)),
    };
    (name, Some(value.unwrap_or_else(|| default.to_owned())))
}

/// The JVM's system properties that site files commonly refer to.
fn java_property(name: &str) -> Option<String> {
    match name {
        "user.name" => env::var("USER").ok(),
        "user.home" => env::var("HOME").ok(),
        "java.io.tmpdir" => env::temp_dir().into_os_string().into_string().ok(),
        _ => None,
    }
}
