"""Spark's fastest queries for the benchmarks, in local mode on all cores."""

import os

from server import serve
from spark_queries import count_clicks, tuned_builder

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
SPARK = (
    tuned_builder()
    .master("local[*]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.memory", "2g")
    .getOrCreate()
)


def version() -> str:
    return SPARK.version


def clicks(files: str) -> str:
    return count_clicks(SPARK, files)


def compact(files: str, output: str, codec: str) -> str:
    SPARK.read.text(files).write.mode("overwrite").text(output, compression=codec)
    return ""


serve(version, clicks, compact)
