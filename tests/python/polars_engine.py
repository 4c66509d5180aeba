"""Polars' fastest queries for the benchmarks."""

import polars as pl

from server import as_lines, serve


def version() -> str:
    return pl.__version__


def scan_tsv(files: str) -> pl.LazyFrame:
    schema = {str(number): pl.String for number in range(1, 13)}
    return pl.scan_csv(files, separator="\t", has_header=False, quote_char=None, schema=schema)


def collect(frame: pl.LazyFrame) -> str:
    return as_lines(frame.collect(engine="streaming").rows())


def clicks(files: str) -> str:
    return collect(scan_tsv(files).filter(pl.col("8") == "action=click").group_by("9").len())


def named_clicks(frame: pl.LazyFrame) -> str:
    return collect(frame.filter(pl.col("action") == "click").group_by("button").len())


def json_clicks(files: str) -> str:
    return named_clicks(pl.scan_ndjson(files, schema={"action": pl.String, "button": pl.Int32}))


def csv_clicks(files: str) -> str:
    return named_clicks(pl.scan_csv(files, infer_schema=False))


def top_ten(files: str, column: str) -> str:
    counts = scan_tsv(files).group_by(column).len()
    return collect(counts.sort("len", column, descending=[True, False]).head(10))


serve(version, clicks, json_clicks, csv_clicks, top_ten)
