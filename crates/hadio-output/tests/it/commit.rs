use std::ffi::OsStr;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hadio_conf::Configuration;
use hadio_fs::testing::{Fault, Faulty, MemoryStore};
use hadio_fs::{ErrorKind, FileSystem, FileSystems, ListOptions, LocalFileSystem, Uri};
use hadio_output::{Error, Part, PendingOutput, Result, Staging};

/// A store with room for the output `out`.
#[derive(Clone)]
struct Site {
    store: Arc<dyn FileSystem>,
    temp: Arc<tempfile::TempDir>,
}

fn sites() -> [Site; 3] {
    let stores: [Arc<dyn FileSystem>; 3] = [
        Arc::new(LocalFileSystem),
        Arc::new(MemoryStore::with_rename()),
        Arc::new(MemoryStore::without_rename()),
    ];
    stores.map(|store| Site { store, temp: Arc::new(tempfile::tempdir().unwrap()) })
}

fn attempt(staging: &Staging, name: &str, text: &str) -> Result<Part> {
    let mut file = staging.create(name)?;
    file.write_all(text.as_bytes()).unwrap();
    file.finish()
}

#[track_caller]
fn kind<T>(result: Result<T>) -> ErrorKind {
    match result {
        Err(Error::Store(error)) => error.kind(),
        _ => panic!("the store did not fail"),
    }
}

impl Site {
    fn path(&self, name: &str) -> Uri {
        Uri::from(self.temp.path()).join("new").join(name)
    }

    fn stores(&self) -> FileSystems {
        let mut stores = FileSystems::new(&Configuration::new());
        stores.mount("file", self.store.clone());
        stores
    }

    fn begin(&self) -> Result<PendingOutput> {
        PendingOutput::begin(&self.stores(), &self.path("out"))
    }

    /// Writes `text` to each of three parts.
    fn run(&self, text: &str) -> Result<()> {
        let output = self.begin()?;
        let parts = ["a", "d/b", "d/c"].map(|name| attempt(output.staging(), name, text));
        output.commit(&parts.into_iter().collect::<Result<Vec<_>>>()?)
    }

    fn run_with(&self, at: usize, fault: Fault) -> Option<Result<()>> {
        let store = Faulty::new(self.store.clone(), at, fault);
        let result = Self { store: Arc::new(store.clone()), ..self.clone() }.run("1");
        store.fired().then_some(result)
    }

    /// What a reader gets, unless it is refused.
    fn read(&self, name: &str) -> Option<String> {
        let input = OsStr::from_bytes(self.path(name).as_bytes()).to_owned();
        let files = hadio_fs::list(&self.stores(), &[input], &ListOptions::default()).ok()?.files;
        String::from_utf8(files.iter().flat_map(|file| self.store.read(file).unwrap()).collect())
            .ok()
    }

    fn names(&self, dir: &str) -> Vec<String> {
        let entries = self.store.entries(&self.path(dir), b"").unwrap();
        entries.iter().map(|entry| String::from_utf8_lossy(entry.path.name()).into()).collect()
    }
}

/// Calls `case` on each store with operation 0, 1, 2 and so on, until it gives `None`.
fn at_every_operation(case: impl Fn(&Site, usize) -> Option<()>) {
    for index in 0..3 {
        let operations = (0..).map_while(|at| case(&sites()[index], at)).count();
        assert!(operations > 20, "{operations}");
    }
}

#[test]
fn only_the_listed_attempts_are_committed() {
    for site in sites() {
        let output = site.begin().unwrap();
        let elsewhere = Staging::new(&site.stores(), output.staging().folder()).unwrap();
        let texts = ["lost", "won"];
        let [_, won] = texts.map(|text| attempt(&elsewhere, "dt=1/part", text).unwrap());
        drop(elsewhere.create("unfinished").unwrap());
        assert_eq!(site.read("out"), None);
        let json = serde_json::to_string(&won).unwrap();
        output.commit(&[serde_json::from_str(&json).unwrap()]).unwrap();
        assert_eq!(site.read("out").unwrap(), "won");
        assert_eq!([site.names(""), site.names("out")], [vec!["out"], vec!["_SUCCESS", "dt=1"]]);
        assert_eq!(site.names("out/dt=1"), ["part"]);
    }
}

#[test]
fn a_part_keeps_its_given_time() {
    let [site, ..] = sites();
    let (output, time) = (site.begin().unwrap(), SystemTime::UNIX_EPOCH + Duration::from_secs(9));
    let mut file = output.staging().create("a").unwrap();
    file.set_modified(time);
    output.commit(&[file.finish().unwrap()]).unwrap();
    assert_eq!(site.store.status(&site.path("out/a")).unwrap().modified, time);
}

#[test]
fn an_existing_output_is_refused_and_left_alone() {
    for site in sites() {
        site.run("1").unwrap();
        assert_eq!(kind(site.begin()), ErrorKind::AlreadyExists);
        assert_eq!((site.read("out").unwrap(), site.names("")), ("111".into(), vec!["out".into()]));
    }
    let [local, _, objects] = sites();
    let output = local.begin().unwrap();
    local.store.create_dir(&local.path("out")).unwrap();
    assert_eq!(kind(output.commit(&[])), ErrorKind::AlreadyExists);
    assert_eq!(kind(local.begin()), ErrorKind::AlreadyExists);
    let _live = objects.begin().unwrap();
    assert_eq!(kind(objects.begin()), ErrorKind::Busy);
}

#[test]
fn wrong_parts_are_refused_and_leave_nothing() {
    type Change = fn(Part) -> Vec<Part>;
    let changes: [(Change, _); 4] = [
        (|part| vec![part.clone(), part], ErrorKind::Invalid),
        (|part| vec![Part { name: b"../a"[..].into(), ..part }], ErrorKind::Invalid),
        (|part| vec![Part { len: 9, ..part }], ErrorKind::Changed),
        (|part| vec![Part { attempt: "0".into(), ..part }], ErrorKind::NotFound),
    ];
    for site in sites() {
        for (change, want) in changes {
            let output = site.begin().unwrap();
            let parts = change(attempt(output.staging(), "a", "text").unwrap());
            assert_eq!(kind(output.commit(&parts)), want);
            assert_eq!(site.names(""), [""; 0]);
        }
    }
}

#[test]
fn a_part_is_read_back_against_its_checksum() {
    let [site, ..] = sites();
    let output = site.begin().unwrap();
    let part = attempt(output.staging(), "a", "123456789").unwrap();
    assert_eq!(part.crc32, 0xcbf4_3926);
    let read = |part| output.staging().open(&part).unwrap().read_exact(&mut [0; 9]);
    read(part.clone()).unwrap();
    assert!(read(Part { crc32: 1, ..part }).unwrap_err().to_string().contains("checksum"));
}

#[test]
fn a_failure_at_any_operation_shows_all_or_nothing_and_blocks_no_rerun() {
    for fault in [|| Fault::Stop, || Fault::DiskFull, || Fault::LostReply] {
        at_every_operation(|site, at| {
            let result = site.run_with(at, fault())?;
            assert!(site.read("out/d").is_none_or(|text| text == "11"));
            if let Some(text) = site.read("out") {
                assert_eq!(text, "111");
                return Some(());
            }
            assert!(result.is_err());
            assert!(!matches!(fault(), Fault::DiskFull) || site.names("").is_empty());
            site.run("2").unwrap();
            assert_eq!(site.read("out").unwrap(), "222");
            assert_eq!(site.names(""), ["out"]);
            assert_eq!(site.names("out"), ["_SUCCESS", "a", "d"]);
            Some(())
        });
    }
}

#[test]
fn a_rerun_that_is_killed_while_clearing_is_cleared_in_turn() {
    let stopped_midway = |site: &Site| site.store.find(&site.path("out/d/b")).unwrap().is_some();
    let stop = |at| {
        let [.., site] = sites();
        site.run_with(at, Fault::Stop).unwrap().unwrap_err();
        site
    };
    let first_stop = (0..).find(|&at| stopped_midway(&stop(at))).unwrap();
    for at in 0.. {
        let site = stop(first_stop);
        if site.run_with(at, Fault::Stop).is_none() {
            break;
        }
        let want = if site.run("2").is_ok() { "222" } else { "111" };
        assert_eq!(site.read("out").unwrap(), want);
    }
    let site = stop(first_stop);
    site.store.write(&site.path("out/theirs"), b"3").unwrap();
    assert_eq!(kind(site.begin()), ErrorKind::AlreadyExists);
    assert_eq!(site.read("out").unwrap(), "3");
}

#[test]
fn of_two_jobs_that_overlap_exactly_one_commits() {
    at_every_operation(|site, at| {
        let other = site.clone();
        let result = site.run_with(at, Fault::Pause(Box::new(move || drop(other.run("2")))))?;
        assert_eq!(site.read("out").unwrap(), if result.is_ok() { "111" } else { "222" });
        assert_eq!(site.names(""), ["out"]);
        Some(())
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_the_store_cannot_hold_is_refused_before_it_is_written() {
    let ([local, ..], name) = (sites(), "x".repeat(256));
    assert_eq!(kind(PendingOutput::begin(&local.stores(), &local.path(&name))), ErrorKind::Invalid);
    assert_eq!(kind(local.begin().unwrap().staging().create(&name)), ErrorKind::Invalid);
}
