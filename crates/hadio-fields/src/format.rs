use std::str::FromStr;

use regex::bytes::Regex;

use crate::Error;

/// How a record divides into fields.
///
/// It parses from `tsv` (the default), `hive`, `csv`, `space`, `combined`, `w3c`, `json` or
/// `logfmt`, in any letter case.
#[derive(Debug, Clone)]
pub struct Format(pub(crate) Kind);

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Separated(Vec<u8>),
    Hive,
    Csv(u8),
    Space,
    Combined,
    W3c,
    Json,
    Logfmt,
    Regex(Regex),
}

impl Format {
    /// Columns between each `separator`, with no quoting.
    pub fn separated(separator: impl AsRef<[u8]>) -> Format {
        Format(Kind::Separated(separator.as_ref().to_vec()))
    }

    /// Columns between each `separator`, which may be in double quotes.
    pub fn csv(separator: u8) -> Format {
        Format(Kind::Csv(separator))
    }

    /// The groups of the first match of `pattern`.
    pub fn regex(pattern: &str) -> Result<Format, Error> {
        Ok(Format(Kind::Regex(crate::filter::compile(pattern)?)))
    }

    /// The separator, if this is CSV, whose records may hold quoted newlines.
    pub fn csv_separator(&self) -> Option<u8> {
        match self.0 {
            Kind::Csv(separator) => Some(separator),
            _ => None,
        }
    }

    /// Whether reading can begin at any line. In CSV and W3C logs, earlier lines matter.
    pub fn can_be_cut(&self) -> bool {
        !matches!(self.0, Kind::Csv(_) | Kind::W3c)
    }

    /// Fails if files in this format have no header, so that asking for one would lose a record.
    pub fn check_header(&self) -> Result<(), Error> {
        let name = match self.0 {
            Kind::Combined => "combined",
            Kind::W3c => "w3c",
            Kind::Json => "json",
            Kind::Logfmt => "logfmt",
            Kind::Separated(_) | Kind::Hive | Kind::Csv(_) | Kind::Space | Kind::Regex(_) => {
                return Ok(());
            }
        };
        let cause = "it has no header, so --header would drop each file's first record; \
                     --skip-prefix passes over other lines";
        Err(Error::usage("format", name, cause))
    }

    /// Whether `line` names the fields of the lines after it, as `#Fields:` does in a W3C log.
    #[inline]
    pub fn names_fields(&self, line: &[u8]) -> bool {
        self.0.names_in(line).is_some()
    }
}

impl Kind {
    #[inline]
    pub(crate) fn names_in<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let (directive, names) = line.split_at_checked(8)?;
        (matches!(self, Kind::W3c) && directive.eq_ignore_ascii_case(b"#Fields:")).then_some(names)
    }

    pub(crate) fn separator(&self) -> Option<&[u8]> {
        match self {
            Kind::Separated(separator) => Some(separator),
            Kind::Hive => Some(b"\x01"),
            Kind::Csv(separator) => Some(std::slice::from_ref(separator)),
            _ => None,
        }
    }

    /// Whether fields are columns, which a header can name.
    pub(crate) fn has_columns(&self) -> bool {
        self.separator().is_some() || matches!(self, Kind::Space)
    }

    /// Whether each record names its own fields.
    pub(crate) fn has_keys(&self) -> bool {
        matches!(self, Kind::Json | Kind::Logfmt)
    }

    /// What is wrong with an invalid record, to follow "is" or "are".
    pub(crate) fn fault(&self) -> &'static str {
        match self {
            Kind::Csv(_) => "not valid CSV",
            Kind::Combined => "not in the combined log format",
            Kind::W3c => "not described by a #Fields: line",
            Kind::Json => "not valid as one JSON object",
            Kind::Logfmt => "not valid logfmt",
            Kind::Regex(_) => "not matched by the regex",
            Kind::Separated(_) | Kind::Hive | Kind::Space => "4 GiB or longer",
        }
    }
}

impl Default for Format {
    fn default() -> Format {
        Format::separated("\t")
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Format, Error> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "tsv" => Format::default(),
            "hive" => Format(Kind::Hive),
            "csv" => Format::csv(b','),
            "space" => Format(Kind::Space),
            "combined" => Format(Kind::Combined),
            "w3c" => Format(Kind::W3c),
            "json" => Format(Kind::Json),
            "logfmt" => Format(Kind::Logfmt),
            _ => {
                let known = "use tsv, hive, csv, space, combined, w3c, json or logfmt";
                return Err(Error::usage("format", name, known));
            }
        })
    }
}
