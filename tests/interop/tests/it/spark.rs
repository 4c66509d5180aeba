//! `--spark` on a real master and two workers, against local runs.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use hadio_conf::Configuration;
use hadio_fs::{FileSystems, Uri};
use sample_logs::{Format, Log};
use toolbox::hdfs::{Hdfs, Kind};
use toolbox::spark::{HOSTS, Spark};

use crate::support::{Folder, assert_same, hadio_command, stdout};

const DEFAULTS: &str = "spark.driver.host 127.0.0.1
spark.driver.memory 512m
spark.executor.memory 512m";

const SPECULATION: [&str; 4] = [
    "spark.speculation=true",
    "spark.speculation.quantile=0.3",
    "spark.speculation.multiplier=3",
    "spark.speculation.efficiency.enabled=false",
];

/// One test at a time has both clusters.
struct Clusters {
    spark: Spark,
    hdfs: Hdfs,
}

fn clusters() -> MutexGuard<'static, Clusters> {
    static CLUSTERS: LazyLock<Mutex<Clusters>> = LazyLock::new(|| {
        let spark = Spark::start(1).unwrap();
        spark.set_defaults(DEFAULTS).unwrap();
        Mutex::new(Clusters { spark, hdfs: Hdfs::start(Kind::Plain).unwrap() })
    });
    CLUSTERS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Store {
    Shared,
    Hdfs,
}

/// A command over the files in the folder's `in`.
struct Case<'a> {
    folder: &'a Folder,
    /// Split at spaces. With `-o` at its end, it writes a directory.
    line: &'a str,
    /// The kinds of task that it must have.
    tasks: &'a [&'a str],
}

/// What a run printed, then each file that it wrote.
type Answer = Vec<(String, Vec<u8>)>;

impl Case<'_> {
    /// Runs it undisturbed on each store, and on `troubled` with every fault.
    fn check(&self, troubled: Store) {
        let clusters = &mut *clusters();
        let root = self.folder.path("");
        let local = self.answer(stdout(&mut self.command(&root)), &root);
        assert!(local.iter().any(|(_, bytes)| bytes.len() > 500));
        for (store, faults) in [(Store::Shared, false), (Store::Hdfs, false), (troubled, true)] {
            let found = self.on_spark(clusters, store, faults);
            let names = |answer: &Answer| Vec::from_iter(answer.iter().map(|it| it.0.clone()));
            assert_eq!(names(&found), names(&local));
            for ((name, found), (_, local)) in found.iter().zip(&local) {
                assert_same(found, local, &format!("{name}, {store:?}, faults: {faults}"));
            }
        }
    }

    fn command(&self, root: &str) -> Command {
        let mut command = hadio_command();
        command.args(self.line.split(' '));
        command.args(self.line.ends_with("-o").then(|| format!("{root}/out")));
        command.arg(format!("{root}/in"));
        command
    }

    fn on_spark(
        &self,
        Clusters { spark, hdfs }: &mut Clusters,
        store: Store,
        faults: bool,
    ) -> Answer {
        let mut root = self.folder.path("");
        let remote = format!("/{:x}", fastrand::u64(..));
        if store == Store::Hdfs {
            hdfs.ask(&["put", &self.folder.path("in"), &format!("{remote}/in")]).unwrap();
            root = hdfs.url(&remote);
        }
        let mut command = self.command(&root);
        spark.prepare(&mut command);
        command.args(["--spark", spark.url()]);
        if !self.line.ends_with("-o") {
            command.args(["--spark-work-dir", &root]);
        }
        let printed = if faults { self.with_faults(command, spark) } else { stdout(&mut command) };
        self.answer(printed, &root)
    }

    /// One task of each kind fails and one never ends, after writing, and a worker is killed.
    fn with_faults(&self, mut command: Command, spark: &mut Spark) -> Vec<u8> {
        let marks = Folder::new();
        let names = format!("\nhadio='{}' marks='{}'\n", hadio_path(), marks.path(""));
        let script = include_str!("spark_faults.sh").replacen('\n', &names, 1);
        command.args(["--spark-binary", &marks.write("script", script)]);
        command.args(SPECULATION.iter().flat_map(|setting| ["--spark-conf", setting]));

        let is_marked = |name: &str| Path::new(&marks.path(name)).exists();
        let run = thread::spawn(move || stdout(&mut command));
        let victim = loop {
            let victim = HOSTS.into_iter().find(|host| is_marked(&format!("kill-{host}")));
            if victim.is_some() || run.is_finished() {
                break victim;
            }
            thread::sleep(Duration::from_millis(20));
        };
        spark.replace_worker(victim.expect("the job ended before a worker was killed")).unwrap();
        let printed = run.join().unwrap();
        for kind in self.tasks {
            assert!(is_marked(&format!("failed-{kind}")), "no {kind} task failed");
            assert!(is_marked(&format!("straggled-{kind}")), "no {kind} task straggled");
        }
        assert!(!is_marked("gave-up"), "Spark did not speculate");
        printed
    }

    /// Takes away the output directory, if there is one. Nothing else may be left in `root`.
    fn answer(&self, printed: Vec<u8>, root: &str) -> Answer {
        let (mut answer, root) = (vec![("stdout".into(), printed)], Uri::parse(root));
        let store = FileSystems::new(&Configuration::new()).get(&root).unwrap();
        let (output, mut folders) = (root.join("out"), vec![root.join("out")]);
        while let Some(folder) = folders.pop() {
            for entry in store.entries(&folder, b"").unwrap() {
                if entry.kind == hadio_fs::Kind::Directory {
                    folders.push(entry.path);
                } else {
                    let name = entry.path.below(&output).unwrap().escape_ascii().to_string();
                    answer.push((name, store.read(&entry).unwrap()));
                }
            }
        }
        store.delete_tree(&output).unwrap();
        assert_eq!(store.entries(&root, b".").unwrap(), []);
        answer
    }
}

fn hadio_path() -> String {
    hadio_command().get_program().display().to_string()
}

/// Six hosts' small `.gz` files, and a plain file that is long enough to be cut.
fn logs() -> Folder {
    let folder = Folder::new();
    for (host, hour) in (1..=6).flat_map(|host| (0..4).map(move |hour| (host, hour))) {
        let log = Log { host, hour, records: 2500 };
        let plain =
            folder.write(&format!("plain/{}", log.path(Format::Tsv)), log.render(Format::Tsv));
        let gzip = stdout(Command::new("gzip").args(["-1c", &plain]));
        folder.write(&format!("in/{}.gz", log.path(Format::Tsv)), gzip);
    }
    folder.write("in/it's $(long)/all.log", crate::support::log(10_000));
    folder
}

#[test]
#[ignore = "needs Java and Python"]
fn few_keys() {
    let line = "count --where 8=action=click --by 9 --sum 10 --split-size 1m";
    Case { folder: &logs(), line, tasks: &["map"] }.check(Store::Hdfs);
}

#[test]
#[ignore = "needs Java and Python"]
fn millions_of_keys() {
    let (folder, keys) = (Folder::new(), 2_000_000);
    for file in 0..4 {
        let mut text = String::new();
        // Each file has some keys of the next.
        for key in (file * keys / 4..).take(keys / 4 + 10_000) {
            writeln!(text, "{:x}", key * 2_654_435_761 % (1 << 32)).unwrap();
        }
        folder.write(&format!("in/{file}"), text);
    }
    let line = "count --by 1 --split-size 2m";
    Case { folder: &folder, line, tasks: &["map", "reduce"] }.check(Store::Shared);
}

#[test]
#[ignore = "needs Java and Python"]
fn distinct_values_to_part_files() {
    // Uncompressed, the values are too many for the launcher to reduce.
    let line = "count --by 9 --distinct 6 --distinct 4 --split-size 1m --codec snappy \
                -D mapreduce.map.output.compress=false -D mapreduce.job.reduces=3 -o";
    Case { folder: &logs(), line, tasks: &["map", "reduce"] }.check(Store::Hdfs);
}

#[test]
#[ignore = "needs Java and Python"]
fn compaction() {
    let line = "compact --codec zstd --target-size 200k -o";
    Case { folder: &logs(), line, tasks: &["compact"] }.check(Store::Shared);
}

#[test]
#[ignore = "needs Java and Python"]
fn the_users_settings_beat_hadios_defaults() {
    let (clusters, folder) = (clusters(), Folder::new());
    let mut command = hadio_command();
    clusters.spark.prepare(&mut command);
    command.args(["count", &folder.write("in", "x\n"), "-o", &folder.path("out")]);
    command.args(["--spark=local", "--spark-conf=spark.logConf=true"]);
    let settings = ["spark.log.level=INFO", "spark.executor.memoryOverhead=777m"];
    let output = command.args(settings.map(|it| format!("--spark-conf={it}"))).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && settings.iter().all(|it| log.contains(it)), "{log}");
}

#[test]
#[ignore = "needs Java and Python"]
fn failures_are_explained() {
    let (clusters, folder) = (clusters(), Folder::new());
    let input = folder.write("in/a", "x\n");
    // The workers' hadio finds the input gone, as one on a machine without the mount would.
    let blind = format!("#!/bin/sh\nrm -f '{input}'\nexec '{}' \"$@\"\n", hadio_path());
    let cases = [
        (&b"\x7fELF for some other processor"[..], ["cannot run on the worker", "--spark-binary"]),
        (blind.as_bytes(), ["in/a: ", "Every worker must see"]),
    ];
    for (binary, said) in cases {
        let mut command = hadio_command();
        clusters.spark.prepare(&mut command);
        command.args(["count", &input, "-o", &folder.path("out"), "--spark", clusters.spark.url()]);
        command.args(["--spark-binary", &folder.write("binary", binary)]);
        let output = command.stdin(Stdio::null()).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{stderr}");
        assert!(said.iter().all(|words| stderr.contains(words)), "{stderr}");
        assert!(!stderr.contains("Traceback") && !stderr.contains("org.apache"), "{stderr}");
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2, "more than in and binary");
    }
}
