use hadio_conf::Error;

use crate::{K, load, value};

#[test]
fn references() {
    for (text, expected) in [
        ("${a}/${a}", "A/A"),
        ("${n${a}}", "nested"),
        ("${a}/${no}", "A/${no}"),
        ("${no}/${a}", "${no}/${a}"),
        ("x${k}", "x${k}"),
        ("${} ${a b} $a ${a", "${} ${a b} $a ${a"),
        ("${no:-d}", "${no:-d}"),
        ("${env.CARGO_PKG_NAME}", "hadio-conf"),
        ("${env.CARGO_PKG_NAME:-d}", "hadio-conf"),
        ("${env.HADIO_UNSET:-d-e} ${env.HADIO_UNSET-f}", "d-e f"),
        // Cargo sets this variable, to nothing.
        ("${env.CARGO_PKG_VERSION_PRE:-d}/${env.CARGO_PKG_VERSION_PRE-e}", "d/"),
        ("${env.}", "${env.}"),
    ] {
        assert_eq!(value(&load(&["a=A\nnA=nested", &format!("k={text}")])).unwrap(), expected);
    }
}

#[test]
fn loops_and_explosions_are_errors() {
    let doubling: String = (0..40).map(|n| format!("v{n}=${{v{0}}}${{v{0}}}\n", n + 1)).collect();
    let long = format!("k=${{a}}${{a}}\na={}", "x".repeat(40_000));
    for text in ["k=${a}\na=${k}", &format!("k=${{v0}}\n{doubling}v40=x"), &long] {
        let error = load(&[text]).text(&K).unwrap_err().to_string();
        assert_eq!(error, "f:1: the ${} references in k form a loop or expand too far");
    }
}

#[test]
fn many_copies_of_a_long_value_are_an_error() {
    let copies: String = (0..400).map(|n| format!("p.{n}=${{a}}\n")).collect();
    let conf = load(&[&copies, &format!("a={}", "x".repeat(60_000))]);
    assert_eq!(conf.with_prefix("p.39").unwrap().len(), 11);
    assert!(matches!(conf.with_prefix("p."), Err(Error::Runaway { .. })));
}
