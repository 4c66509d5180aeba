//! `kill -9` of `hadio compact --in-place` at seeded moments, on any store.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use hadio_codec::{Registry, Writer};
use hadio_conf::Configuration;
use hadio_fs::{FileSystem, Uri};

const FILES: usize = 12;

/// Kills a run `kills` times, each in a new directory below `root`, which `store` holds. `count`
/// must give the same answer after the kill and after a rerun, which must finish the work.
///
/// `hadio` gives the command with whatever environment lets it reach the store. The moments are
/// seeded shares of the time that a whole run takes; one that comes too late is not counted.
pub(crate) fn kill_compactions(
    store: &dyn FileSystem,
    root: &Uri,
    hadio: &dyn Fn() -> Command,
    kills: usize,
) {
    let command = |words: &str, dir: &Uri| {
        let mut command = hadio();
        command.args(words.split(' ')).arg(OsStr::from_bytes(dir.as_bytes())).stdin(Stdio::null());
        command
    };
    let run = |words: &str, dir: &Uri| {
        let output = command(words, dir).output().unwrap();
        assert!(
            output.status.success(),
            "{words} {dir}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    let (compact, count) = ("compact --in-place --min-age 0 -q", "count --by 0 --sort key");
    let answer: String = (0..FILES).map(|file| format!("record {file:02}\t1\n")).collect();
    let files: Vec<_> = (0..FILES).map(|file| gzip(&format!("record {file:02}\n"))).collect();
    let fresh = |round: usize| {
        let dir = root.join(format!("round-{round}"));
        store.create_dirs(&dir).unwrap();
        for (file, bytes) in files.iter().enumerate() {
            store.write(&dir.join(format!("{}-{file}.gz", ["a", "b"][file % 2])), bytes).unwrap();
        }
        dir
    };
    let names = |dir: &Uri| -> Vec<String> {
        let entries = store.entries(dir, b"").unwrap();
        let names = entries.iter().map(|entry| String::from_utf8_lossy(entry.path.name()).into());
        names.filter(|name| name != ".hadio-swapped").collect()
    };

    let (dir, started) = (fresh(0), Instant::now());
    run(compact, &dir);
    let mut whole_run = started.elapsed();
    let mut rng = fastrand::Rng::with_seed(9);
    let (mut killed, mut in_mid_swap) = (0, 0);
    for round in 1.. {
        let dir = fresh(round);
        let mut child = command(compact, &dir).spawn().unwrap();
        std::thread::sleep(whole_run.mul_f64(rng.f64()));
        child.kill().unwrap();
        let code = child.wait().unwrap().code();
        assert!(matches!(code, None | Some(0)), "round {round}: exit {code:?}");
        let left = names(&dir);
        let has_swap = left.iter().any(|name| name.starts_with(".hadio-swap-"));
        killed += usize::from(code.is_none());
        in_mid_swap += usize::from(has_swap);
        // Follow the machine's load, so that about one kill in ten comes too late.
        whole_run = whole_run.mul_f64(if code.is_none() { 1.02 } else { 0.84 });

        assert_eq!(run(count, &dir), answer, "round {round}: {left:?}");
        run(compact, &dir);
        assert_eq!(run(count, &dir), answer, "round {round}: {left:?}");
        assert_eq!(names(&dir), ["a-0_compact-00000.gz", "b-1_compact-00000.gz"], "{left:?}");
        store.delete_tree(&dir).unwrap();
        if killed >= kills && in_mid_swap >= kills / 10 {
            break;
        }
        assert!(round < 10 * kills, "only {in_mid_swap} of {killed} kills fell in a swap");
    }
}

fn gzip(text: &str) -> Vec<u8> {
    let encoder = Registry::new().require("gzip").unwrap().encoder(&Configuration::new()).unwrap();
    let mut writer = Writer::new(encoder, Vec::new());
    writer.write_all(text.as_bytes()).unwrap();
    writer.finish().unwrap()
}
