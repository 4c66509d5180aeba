//! Turns a tally into warnings, or into the error for a wrong format.

use crate::error::printable;
use crate::facts::Fact;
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

fn records(count: u64, adjective: &str) -> String {
    format!("{count} {adjective}record{}", if count == 1 { "" } else { "s" })
}
