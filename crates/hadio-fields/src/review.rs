//! Turns a tally into warnings, or into the error for a wrong format.

use crate::error::printable;
use crate::facts::Fact;
use crate::filter::{Check, Test};
use crate::format::Kind;
use crate::guess::Guess;
use crate::selection::Compiled;
use crate::tally::EXAMPLE_LEN;
use crate::{Error, Tally};

pub(crate) fn review(query: &Compiled, tally: &Tally) -> Result<Vec<String>, Error> {
    let Tally { parsed, invalid, .. } = *tally;
    let mut warnings = Vec::new();
    if parsed == 0 {
        return Ok(warnings);
    }
    let guess = tally.votes.iter().max_by_key(|(_, votes)| votes).and_then(|(guess, _)| *guess);
    let advice = guess.map(|guess| guess.advice(&query.kind)).unwrap_or_default();
    let is_spread_json = matches!(query.kind, Kind::Json) && invalid > parsed / 2;
    let advice = match advice {
        _ if is_spread_json && advice.is_empty() => {
            "; put each on one line, as `jq -c` does, or `jq -c '.[]'` for an array".into()
        }
        advice => advice,
    };
    let hint = match &tally.example {
        Some(record) => format!("{advice}; one record is `{}`", printable(record, EXAMPLE_LEN)),
        None => advice.clone(),
    };
    let wrong = |cause: String, hint: &str| Err(Error::WrongFormat { cause, hint: hint.into() });
    let fault = query.kind.fault();

    if invalid > 0 {
        let verb = if invalid == 1 { "is" } else { "are" };
        let hint = if invalid > parsed / 2 { &hint } else { "" };
        let parsed = records(parsed, "");
        warnings.push(format!("{invalid} of {parsed} parsed {verb} {fault}{hint}"));
    }
    for (index, (field, seen)) in query.fields.iter().zip(&tally.fields).enumerate() {
        let name = printable(field.text().as_bytes(), 200);
        let lacking = format!("no record that was parsed has field `{name}`");
        if seen.absent == parsed {
            return match Fact::named(field.base().name) {
                _ if field.base().name == "@key" => {
                    wrong(lacking, "; only SequenceFiles have keys")
                }
                Some(Fact::Folder(key)) if invalid < parsed => {
                    let key = printable(key.as_bytes(), 200);
                    wrong(lacking, &format!(", and no file is in a folder named {key}VALUE"))
                }
                _ if invalid == parsed => wrong(format!("{lacking}: they are {fault}"), &hint),
                _ => wrong(lacking, &hint),
            };
        }
        let values = parsed.saturating_sub(seen.absent + seen.null + seen.no_parameter);
        if values == 0 && seen.no_parameter > 0 {
            // Few URLs may have a parameter, so the records that a filter let through prove little.
            match query.literal {
                None => return wrong(lacking, ": none holds that URL parameter"),
                Some(_) => warnings.push(lacking),
            }
        }
        if values > 0 && !seen.held_number && query.is_compared_as_number(index) {
            return wrong(
                format!("field `{name}` is compared with a number, but is never one"),
                &hint,
            );
        }
        for (_, test) in query.tests.iter().filter(|(tested, _)| *tested == index) {
            if let Some(bound) =
                test.text_bound().filter(|_| seen.sampled_number && !seen.sampled_text)
            {
                let bound = printable(bound, 200);
                warnings.push(format!(
                    "field `{name}` holds numbers, but `{bound}` is none, so they were compared as text"
                ));
            }
            if let Some((value, slip)) = likely_slip(test).filter(|_| !tally.selected_any) {
                let value = printable(value, 200);
                warnings.push(format!(
                    "no record was selected with `{name}` equal to `{value}`; {slip}"
                ));
            }
        }
        if seen.absent > parsed / 2 && invalid <= parsed / 2 {
            warnings.push(format!("most records that were parsed lack field `{name}`{hint}"));
        }
        if seen.missing_in_rows > 0 && query.outputs.contains(&index) {
            let rows = records(seen.missing_in_rows, "selected ");
            warnings.push(format!(r"field `{name}` is missing (\N) in {rows}"));
        }
    }
    // Column 1 exists in any format, so its presence proves nothing.
    if tally.undivided == tally.sampled && guess != Some(Guess::Space) && !advice.is_empty() {
        warnings.push(format!("the first records have only one column{hint}"));
    }
    Ok(warnings)
}

/// The value of an equality, if it looks like another tool's syntax, and how to write that here.
fn likely_slip(test: &Test) -> Option<(&[u8], &'static str)> {
    let (Check::Equals(value), false) = (&test.check, test.negated) else { return None };
    let text = String::from_utf8_lossy(value).to_lowercase();
    let holds = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let slip = match text.as_bytes() {
        _ if holds(&[" and ", "&&"]) => "for several conditions, repeat --where",
        _ if holds(&[" or ", "|"]) => "for alternatives, write FIELD~^(a|b)$",
        [b'<' | b'>', ..] => "to compare, write <= or >=",
        [b'"', .., b'"'] | [b'\'', .., b'\''] => "the quotes count as part of the value",
        [b'~', ..] | [b'*', ..] | [.., b'*'] => "for a pattern, write FIELD~REGEX",
        [.., b' '] => "the blank at its end counts",
        b"null" => r"for a missing field, write FIELD=\N",
        _ => return None,
    };
    Some((value, slip))
}

fn records(count: u64, adjective: &str) -> String {
    format!("{count} {adjective}record{}", if count == 1 { "" } else { "s" })
}
