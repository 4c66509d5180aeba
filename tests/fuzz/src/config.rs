//! Site XML and properties files, references, typed values and secrets.

use hadio_conf::{Configuration, Key};

const SEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/seeds/config");
/// The only includes that are followed, so that no input opens a file of its own choosing.
const INCLUDES: [&str; 4] = [
    r#"<xi:include href="part.xml""#,
    r#"<xi:include href="loop.xml""#,
    r#"<xi:include href="absent.xml""#,
    "</xi:include>",
];
const KEY: Key = Key::new("a").old_names(&["b"]).default("${c}");
const SECRET: &str = "Zq7wXv9k";

pub(crate) fn check(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    let allowed: usize = INCLUDES.iter().map(|tag| text.matches(tag).count()).sum();
    if text.to_ascii_lowercase().matches("include").count() > allowed || text.contains(SECRET) {
        return;
    }
    let loaded = load(text);
    if let Ok(conf) = &loaded {
        check_getters(conf.clone());
    }
    if !text.contains(['\r', '\u{feff}']) {
        let from_windows = load(&format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(settings(from_windows), settings(loaded), "with a BOM and CRLF");
    }
    check_escaped(text);
    let _ = Configuration::new().define(text);
}

fn load(text: &str) -> Result<Configuration, String> {
    let mut conf = Configuration::new();
    let result = conf.load_text(format!("{SEEDS}/input"), text);
    assert!(result.is_ok() || conf.with_prefix("").unwrap().is_empty(), "an error sets nothing");
    result.map(|()| conf).map_err(|error| error.to_string())
}

fn settings(conf: Result<Configuration, String>) -> Result<Vec<(String, String)>, String> {
    conf?.with_prefix("").map_err(|error| error.to_string())
}

/// Whatever refers to a secret, nothing that is meant for display shows it.
fn check_getters(mut conf: Configuration) {
    conf.set("pwd", SECRET);
    let typed = (conf.boolean(&KEY), conf.integer(&KEY), conf.size(&KEY));
    if let (_, Ok(Some(number @ 0..)), size) = &typed {
        assert_eq!(size.as_ref().ok(), Some(&Some(*number as u64)), "a number is a size");
    }
    let mut export = conf.export(&[KEY]);
    // An export may name anything, but its values are what the getters give.
    for (name, value) in export.iter_mut().flat_map(|export| export.settings.drain(..)) {
        assert!(!value.contains(SECRET), "{name} exports a secret");
        let found = if name == KEY.name { conf.text(&KEY) } else { conf.lookup(&name) };
        assert_eq!(found.unwrap().as_deref(), Some(value.trim()));
    }
    let shown = format!("{conf:?} {typed:?} {export:?} {:?}", conf.setting(&KEY));
    assert!(!shown.contains(SECRET), "{shown}");
}

/// An escaped value is read back from either kind of file, if XML can hold it and it has no `$`.
fn check_escaped(value: &str) {
    let value: String = value
        .chars()
        .filter(|c| !matches!(c, '\0' | '\u{fffe}' | '\u{ffff}' | '$'))
        .take(64)
        .collect();
    let units = value.encode_utf16().map(|unit| format!("\\u{unit:04x}"));
    let references: String = value.chars().map(|c| format!("&#{};", u32::from(c))).collect();
    let properties = format!("a={}", String::from_iter(units));
    let site = format!("<property><name>a</name><value>{references}</value></property>");
    for file in [properties, site].iter().filter(|_| !value.is_empty()) {
        assert_eq!(load(file).unwrap().raw_text(&KEY).unwrap().as_ref(), Some(&value), "{file}");
    }
}
