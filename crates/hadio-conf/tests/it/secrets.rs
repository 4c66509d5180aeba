use hadio_conf::{Configuration, is_secret};

use crate::{K, load, value};

#[test]
fn names() {
    for name in [
        "fs.s3a.access.key",
        "fs.s3a.bucket.logs.secret.key",
        "fs.s3n.awsAccessKeyId",
        "fs.s3a.session.token",
        "fs.azure.account.key.a.blob.core.windows.net",
        "javax.jdo.option.ConnectionPassword",
        "ssl.keystore.pass",
        "env.AWS_ACCESS_KEY_ID",
    ] {
        assert!(is_secret(name), "{name}");
    }
    for name in ["fs.s3a.endpoint", "dfs.block.access.token.enable", "mapred.output.key.class"] {
        assert!(!is_secret(name), "{name}");
    }
}

#[test]
fn a_secret_is_readable_but_never_shown() {
    for text in [
        "k=${a}\na=x${db.password}\ndb.password=hunter2",
        "k=hunter2\nfs.s3a.secret.key=${k}",
        "k=${a}\na=hunter2\nfs.s3a.secret.key=${a}",
        "k=${env.HADIO_UNSET_TOKEN:-hunter2}",
        "k=s3a://id:hunter2@bucket/",
        "k=-Xmx1g -Dtrust.password=hunter2",
    ] {
        let conf = load(&[text]);
        assert!(value(&conf).unwrap().contains("hunter2"));
        let (error, setting) = (conf.boolean(&K).unwrap_err(), conf.setting(&K).unwrap());
        let export = conf.export(&[K]).unwrap();
        let shown = format!("{conf:?} {error} {error:?} {setting:?} {export:?}");
        assert!(!shown.contains("hunter2"), "{shown}");
        assert!(export.withheld.contains(&"k".to_owned()));
    }
}

#[test]
fn syntax_errors_do_not_quote_values() {
    let mut conf = Configuration::new();
    for password in
        ["a&hunter2;", "a&hunter2", "a<hunter2>", "a<hunter2/>", "</hunter2>", "<a hunter2>"]
    {
        let text = format!("<property><name>password</name><value>{password}</value></property>");
        let error = conf.load_text("f", &text).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
    assert!(!conf.define("password:hunter2").unwrap_err().to_string().contains("hunter2"));
}
