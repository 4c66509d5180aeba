//! The `AWS_*` variables, and the profile in `~/.aws` that they choose.

use std::collections::HashMap;
use std::path::Path;
use std::{env, fs, io};

use crate::remote::Refusal;

/// Holds secrets, so it has no `Debug`.
pub(super) struct Environment(pub(super) HashMap<String, String>);

/// The settings of one profile.
pub(super) type Profile = HashMap<String, String>;

impl Environment {
    pub(super) fn of_process() -> Self {
        let text = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self(text.filter(|(name, _)| name.starts_with("AWS_") || name == "HOME").collect())
    }

    /// A variable that is set to more than blanks.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// Empty if none is chosen and there is no default one.
    pub(super) fn profile(&self) -> Result<Profile, Refusal> {
        let chosen = self.get("AWS_PROFILE");
        let mut found = None;
        for (variable, name) in
            [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")]
        {
            let usual = || Some(Path::new(self.get("HOME")?).join(".aws").join(name));
            let Some(path) = self.get(variable).map(Into::into).or_else(usual) else { continue };
            match fs::read_to_string(&path) {
                Ok(text) => read_section(&text, chosen.unwrap_or("default"), &mut found),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(format!("cannot read {}: {error}", path.display()).into()),
            }
        }
        match (found, chosen) {
            (None, Some(name)) => Err(format!("AWS_PROFILE: there is no profile {name:?}").into()),
            (found, _) => Ok(found.unwrap_or_default()),
        }
    }
}

fn read_section(text: &str, wanted: &str, found: &mut Option<Profile>) {
    let mut inside = false;
    for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim) {
        if let Some((header, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            inside = header.trim().trim_start_matches("profile ").trim() == wanted;
            if inside {
                found.get_or_insert_default();
            }
        } else if let Some((name, value)) = line.split_once('=')
            && let Some(profile) = found.as_mut().filter(|_| inside)
            && !line.starts_with(['#', ';'])
        {
            let value = value.split(" #").next().unwrap_or_default().trim();
            profile.insert(name.trim().to_ascii_lowercase(), value.to_owned());
        }
    }
}
