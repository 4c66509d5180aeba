"""Spark's fastest queries for the benchmarks, in local mode on all cores."""

import os

from pyspark.sql import SparkSession, functions

from server import as_lines, serve

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
SPARK = (
    SparkSession.builder.master("local[*]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.memory", "2g")
    .config("spark.ui.enabled", "false")
    .config("spark.ui.showConsoleProgress", "false")
    .config("spark.log.level", "ERROR")
    .config("spark.sql.shuffle.partitions", os.cpu_count())
    # A job to list local files costs more than it saves.
    .config("spark.sql.sources.parallelPartitionDiscovery.threshold", 1_000_000)
    .config("spark.hadoop.fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem")
    .getOrCreate()
)


def version() -> str:
    return SPARK.version


def clicks(files: str) -> str:
    lines = SPARK.read.text(files).where(functions.col("value").contains("\taction=click\t"))
    button = functions.expr(r"substring_index(substring_index(value, '\t', 9), '\t', -1)")
    return as_lines(lines.groupBy(button).count().collect())


def compact(files: str, output: str, codec: str) -> str:
    SPARK.read.text(files).write.mode("overwrite").text(output, compression=codec)
    return ""


serve(version, clicks, compact)
