//! What happens between listing and reading.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use hadio_fs::testing::{Fault, Faulty};
use hadio_fs::{FileSystems, Uri};
use hadio_input::{Input, OnError};

use crate::files::*;
use crate::{list, records, split_at};

#[track_caller]
fn check_fails(change: fn(&Path), policies: &[OnError]) {
    for (name, stored) in [("a.log", lines(0..99).into()), ("a.gz", compress("gzip", lines(0..99)))]
    {
        for &policy in policies {
            let dir = Dir::with(name, &stored);
            let input = list(dir.path(), policy);
            change(&dir.join(name));
            assert_holds(records(&input).unwrap_err(), &[name]);
            assert!(input.check().unwrap()[0].error.is_some());
        }
    }
}

#[test]
fn a_file_that_vanishes_fails_the_run_in_every_mode() {
    let policies = [OnError::Fail, OnError::Skip, OnError::Salvage];
    check_fails(|path| fs::remove_file(path).unwrap(), &policies);
}

#[test]
fn a_file_that_shrinks_fails_the_run() {
    check_fails(|path| fs::write(path, "line 0\n").unwrap(), &[OnError::Fail]);
    check_fails(|path| fs::write(path, "").unwrap(), &[OnError::Fail]);
}

#[test]
fn planning_opens_only_files_that_would_be_cut() {
    let dir = Dir::new();
    (0..300).for_each(|number| drop(dir.write(format!("{number}.log"), lines(0..9))));
    let touches_store = || {
        let mut options = split_at(10_000);
        let local = FileSystems::new(&conf(&[])).get(&Uri::from(dir.path())).unwrap();
        let watched = Faulty::new(local, 0, Fault::Pause(Box::new(|| {})));
        options.stores.mount("file", Arc::new(watched.clone()));
        let files = list(dir.path(), OnError::Fail).files().to_vec();
        let input = Input::of_files(files, options).unwrap();
        assert!(input.plan().unwrap().len() < 300);
        assert!(input.plan_uncombined().unwrap().len() >= 300);
        watched.fired()
    };
    assert!(!touches_store());
    dir.write("large.log", lines(0..9_000));
    assert!(touches_store());
}

#[test]
fn an_opened_path_reports_damage_through_read() {
    let stored = compress("gzip", lines(0..99));
    let dir = Dir::with("a.gz", &stored[..stored.len() - 9]);
    let error = std::io::read_to_string(hadio_input::open(dir.path()).unwrap()).unwrap_err();
    assert_holds(error, &["a.gz: damaged at byte"]);
}
