"""DuckDB's fastest queries for the benchmarks, and any query for the differential test."""

import duckdb

from server import as_lines, serve

CONNECTION = duckdb.connect(
    config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
)
CONNECTION.execute("SET enable_progress_bar = false")
COLUMNS = {f"c{number}": "VARCHAR" for number in range(1, 13)}
TSV = (
    "read_csv(?, delim = '\t', quote = '', escape = '', header = false, "
    f"auto_detect = false, columns = {COLUMNS})"
)


def query(sql: str, *parameters: str) -> str:
    return as_lines(CONNECTION.execute(sql, parameters).fetchall())


def version() -> str:
    return duckdb.__version__


def clicks(files: str) -> str:
    return query(f"SELECT c9, count(*) FROM {TSV} WHERE c8 = 'action=click' GROUP BY 1", files)


def s3_clicks(address: str, files: str, key_id: str, secret: str) -> str:
    CONNECTION.execute("LOAD httpfs")
    query(
        "CREATE OR REPLACE SECRET (TYPE s3, ENDPOINT ?, KEY_ID ?, SECRET ?, "
        "URL_STYLE 'path', USE_SSL false)",
        address,
        key_id,
        secret,
    )
    return clicks(f"s3://{files}")


def json_clicks(files: str) -> str:
    table = "read_ndjson(?, columns = {action: 'VARCHAR', button: 'INT'})"
    return query(f"SELECT button, count(*) FROM {table} WHERE action = 'click' GROUP BY 1", files)


def csv_clicks(files: str) -> str:
    table = f"read_csv(?, header = true, auto_detect = false, columns = {COLUMNS})"
    return query(f"SELECT c9, count(*) FROM {table} WHERE c8 = 'click' GROUP BY 1", files)


def top_ten(files: str, column: str) -> str:
    return query(
        f"SELECT c{column}, count(*) FROM {TSV} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10", files
    )


serve(version, query, clicks, s3_clicks, json_clicks, csv_clicks, top_ten)
