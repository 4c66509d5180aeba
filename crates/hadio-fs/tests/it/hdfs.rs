//! HDFS against a NameNode on loopback that takes connections and never answers.

use std::net::TcpListener;
use std::sync::Arc;
use std::time::SystemTime;

use hadio_conf::Configuration;
use hadio_fs::{ErrorKind, FileStatus, FileSystem, FileSystems, Scope, Uri};

/// The store, and its root under the name service `both` or else under the NameNode's address.
fn cluster(silent: &TcpListener, is_name_service: bool) -> (Arc<dyn FileSystem>, Uri) {
    let address = &silent.local_addr().unwrap().to_string();
    let mut conf = Configuration::new();
    conf.set("hadio.namenode.timeout", "50ms");
    conf.set("ipc.client.rpc-timeout.ms", "0");
    conf.set("dfs.ha.namenodes.both", "a,b");
    conf.set("dfs.namenode.rpc-address.both.a", address);
    conf.set("dfs.namenode.rpc-address.both.b", address);
    let root = Uri::parse(format!("hdfs://{}", if is_name_service { "both" } else { address }));
    (FileSystems::new(&conf).get(&root).unwrap(), root)
}

#[test]
fn a_silent_name_node_gives_an_error_with_the_path() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for is_name_service in [false, true] {
        let (store, root) = cluster(&silent, is_name_service);
        let path = root.join("a");
        let file = FileStatus::new(path.clone(), 1, SystemTime::UNIX_EPOCH);
        for error in [
            store.status(&path).unwrap_err(),
            store.list(&path, &Scope::default()).unwrap_err(),
            store.read(&file).unwrap_err(),
            store.write(&path, b"x").unwrap_err(),
            store.is_being_written(&file).unwrap_err(),
        ] {
            let message = error.to_string();
            assert!(message.starts_with(&format!("{path}: no answer from")), "{message}");
            assert!(message.contains("in 50ms; hadio.namenode.timeout"), "{message}");
        }
    }
}

#[test]
fn names_are_checked_without_a_request() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (store, root) = cluster(&silent, false);
    store.check_name(&root.join("dt=1/10%3A00")).unwrap();
    for name in [&b"10:00"[..], b"10:00/a", b"a/../b", b".snapshot", b"\xff"] {
        assert_eq!(store.check_name(&root.join(name)).unwrap_err().kind(), ErrorKind::Invalid);
    }
}
