use crate::{K, load, value};

const FINAL_OLD: &str = "<property name='old' value='locked' final='true'/>";

#[test]
fn the_later_assignment_wins_under_either_name() {
    assert_eq!(value(&load(&["k=1", "old=2"])).unwrap(), "2");
    assert_eq!(value(&load(&["old=1\nk=2"])).unwrap(), "2");
}

#[test]
fn final_locks_every_name() {
    assert_eq!(value(&load(&["k=1", FINAL_OLD, "k=2", "old=3"])).unwrap(), "locked");
}

#[test]
fn final_without_a_value_locks_what_there_is() {
    let lock = "<property><name>old</name><final>true</final></property>";
    assert_eq!(value(&load(&[lock, "k=2"])), None);
    assert_eq!(value(&load(&["k=1", lock, "k=2"])).unwrap(), "1");
}

#[test]
fn code_beats_files_loaded_before_or_after() {
    let mut conf = load(&[FINAL_OLD]);
    conf.set("k", "code");
    conf.load_text("f", "k=later").unwrap();
    assert_eq!(value(&conf).unwrap(), "code");
}

#[test]
fn a_default_is_not_a_setting() {
    let (conf, key) = (load(&[]), K.default("1k"));
    assert_eq!(conf.size(&key).unwrap(), Some(1024));
    assert_eq!(conf.setting(&key).unwrap().unwrap().origin.to_string(), "default");
    assert!(!conf.is_set(&key));
}

#[test]
fn an_export_holds_the_values_in_force() {
    let export = load(&[FINAL_OLD, "k=2\na=${old} \nb=${c}\nc=${b}"]).export(&[K]).unwrap();
    let expected = [("a", "locked "), ("k", "locked")].map(|(k, v)| (k.into(), v.into()));
    assert_eq!(export.settings, expected);
    assert_eq!(export.withheld, ["b", "c"]);
}
