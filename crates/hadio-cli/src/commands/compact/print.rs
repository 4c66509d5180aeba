use std::collections::BTreeMap;
use std::io::{self, Write};

use hadio_job::compact::{Amount, Summary};
use serde::Serialize;

use crate::terminal::{self, counted, size};

/// How many files are named for each reason, outside a dry run.
const NAMED: usize = 3;

/// What `-q` must not hide. A copy that lacks a file is worth a warning for each.
pub(super) fn messages(summary: &Summary, in_place: bool) {
    for left in summary.left.iter().filter(|_| !in_place) {
        terminal::warn(format_args!("{}: left out: {}", left.path, left.reason));
    }
    summary.warnings.iter().for_each(terminal::warn);
    summary.failures.iter().for_each(terminal::error);
}

pub(super) fn json(summary: &Summary, dry_run: bool, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Json<'a> {
        dry_run: bool,
        before: Amount,
        after: Amount,
        #[serde(flatten)]
        summary: &'a Summary,
    }
    let (before, after) = (summary.before(), summary.after());
    terminal::write_json(out, &Json { dry_run, before, after, summary })
}

pub(super) fn text(summary: &Summary, dry_run: bool, out: &mut dyn Write) -> io::Result<()> {
    if summary.recovered > 0 {
        writeln!(out, "Settled {} of earlier runs", counted(summary.recovered as u64, "swap"))?;
    }
    for merge in summary.merges.iter().filter(|_| dry_run) {
        let (files, codec) = (merge.sources.len() as u64, merge.codec.as_deref());
        let codec = codec.unwrap_or("uncompressed");
        writeln!(out, "{}, {}, to {codec}:", counted(files, "file"), size(merge.bytes))?;
        merge.sources.iter().try_for_each(|source| writeln!(out, "  {source}"))?;
        for output in &merge.outputs {
            writeln!(out, "  -> {} (about {})", output.path, size(output.bytes))?;
        }
    }
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    summary.left.iter().for_each(|left| reasons.entry(left.reason).or_default().push(&left.path));
    for (reason, paths) in reasons {
        writeln!(out, "Left {} alone: {reason}", counted(paths.len() as u64, "file"))?;
        let named = if dry_run || paths.len() <= NAMED + 1 { paths.len() } else { NAMED };
        paths[..named].iter().try_for_each(|path| writeln!(out, "  {path}"))?;
        if named < paths.len() {
            writeln!(out, "  and {} more, which --json lists", paths.len() - named)?;
        }
    }
    if summary.merges.is_empty() {
        let nothing =
            if summary.failures.is_empty() { "Nothing to do" } else { "Nothing was merged" };
        return writeln!(out, "{nothing}");
    }
    let amount = |Amount { files, bytes, records }| {
        let records = records.map(|records| format!(", {}", counted(records, "record")));
        format!("{}, {}{}", counted(files, "file"), size(bytes), records.unwrap_or_default())
    };
    let about = if dry_run { "about " } else { "" };
    writeln!(
        out,
        "Before: {}\nAfter:  {about}{}",
        amount(summary.before()),
        amount(summary.after())
    )
}
