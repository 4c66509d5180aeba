"""ClickHouse's fastest queries for the benchmarks.

Reading whole lines and cutting only those that match beats its own parsers several times over.
"""

from chdb import session

from server import serve

SESSION = session.Session()
SESSION.query("SET max_block_size = 8192, engine_file_truncate_on_insert = 1")


def query(sql: str, **parameters: str) -> str:
    return SESSION.query(sql, "TSV", params=parameters).bytes().decode()


def version() -> str:
    return query("SELECT version()")


def count_lines(files: str, key: str, pattern: str) -> str:
    return query(
        f"SELECT {key} AS key, count() FROM file({{files:String}}, LineAsString) "
        f"WHERE line LIKE '%{pattern}%' GROUP BY key",
        files=files,
    )


def count_parsed(files: str, layout: str) -> str:
    return query(
        f"SELECT button, count() FROM file({{files:String}}, {layout}, "
        "'action String, button UInt32') WHERE action = 'click' GROUP BY button",
        files=files,
    )


def clicks(files: str) -> str:
    return count_lines(files, r"splitByChar('\t', line, 9)[9]", r"\taction=click\t")


def s3_clicks(address: str, files: str, key_id: str, secret: str) -> str:
    return query(
        r"SELECT splitByChar('\t', line, 9)[9] AS key, count() "
        "FROM s3({url:String}, {key_id:String}, {secret:String}, LineAsString) "
        r"WHERE line LIKE '%\taction=click\t%' GROUP BY key",
        url=f"http://{address}/{files}",
        key_id=key_id,
        secret=secret,
    )


def json_clicks(files: str) -> str:
    return count_lines(files, "simpleJSONExtractRaw(line, 'button')", '"action":"click"')


def csv_clicks(files: str) -> str:
    return count_lines(files, "splitByChar(',', line, 9)[9]", ",click,")


def top_ten(files: str, column: str) -> str:
    return query(
        rf"SELECT splitByChar('\t', line, {column})[{column}] AS key, count() AS n "
        "FROM file({files:String}, LineAsString) GROUP BY key ORDER BY n DESC, key LIMIT 10",
        files=files,
    )


def compact(files: str, output: str) -> str:
    return query(
        "INSERT INTO FUNCTION file({output:String}, LineAsString) "
        "SELECT line FROM file({files:String}, LineAsString)",
        files=files,
        output=output,
    )


serve(version, clicks, s3_clicks, json_clicks, csv_clicks, count_parsed, top_ten, compact)
