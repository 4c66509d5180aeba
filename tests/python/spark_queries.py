"""Spark's fastest settings and query. Given to spark-submit with some files, it counts clicks."""

import os
import sys
import warnings

from pyspark.sql import SparkSession, functions

from server import as_lines


def tuned_builder() -> SparkSession.Builder:
    return (
        SparkSession.builder.config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.log.level", "ERROR")
        .config("spark.sql.shuffle.partitions", os.cpu_count())
        # A job to list local files costs more than it saves.
        .config("spark.sql.sources.parallelPartitionDiscovery.threshold", 1_000_000)
        .config("spark.hadoop.fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem")
    )


def count_clicks(spark: SparkSession, files: str) -> str:
    lines = spark.read.text(files).where(functions.col("value").contains("\taction=click\t"))
    button = functions.expr(r"substring_index(substring_index(value, '\t', 9), '\t', -1)")
    return as_lines(lines.groupBy(button).count().collect())


if __name__ == "__main__":
    # spark-submit joins our standard error to our output, where only the answer belongs.
    warnings.simplefilter("ignore")
    builder = tuned_builder()
    # By default each small file counts as 4 MiB, which makes ten times the tasks.
    builder.config("spark.sql.files.openCostInBytes", "64k")
    answer = count_clicks(builder.getOrCreate(), sys.argv[1])
    print(answer, end="")
