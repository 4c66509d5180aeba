"""Runs hadio's tasks on Spark, a round at a time. It knows nothing of what they do.

The launcher listens on the Unix socket named by the first argument, and each message is a line of
JSON. Records never come this way: a task reads and writes its own files, and prints their names.
"""

# Spark 3.5 runs on Python 3.8.
from __future__ import annotations

import json
import os
import queue
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TextIO

from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark import SparkConf, SparkContext, SparkFiles, TaskContext

# Spark buries what a task raises in a stack trace, from which this digs it out again.
FAILURE_MARK = "hadio-task-failure-"
LONGEST_STDERR = 16_384
PROGRESS_SECONDS = 0.5


def failure(status: int | None, stderr: str) -> RuntimeError:
    report = {"host": socket.gethostname(), "status": status, "stderr": stderr[-LONGEST_STDERR:]}
    return RuntimeError(f"{FAILURE_MARK}{json.dumps(report).encode().hex()}\n{report['stderr']}")


def run_task(user: str, job: str, task: str) -> str:
    """Runs on an executor. Without an exit status, the binary did not start."""
    context = TaskContext.get()
    threads = context.cpus() if context else 1
    environment = {"HADOOP_USER_NAME": user, **os.environ}
    if scratch := os.environ.get("SPARK_LOCAL_DIRS"):
        environment["TMPDIR"] = scratch.split(",")[0]
    command = [
        os.path.abspath(SparkFiles.get("hadio")),
        "task",
        f"-j{threads}",
        "--end-with-parent",
    ]
    request = f"{job}\n{task}\n".encode()
    try:
        ended = subprocess.run(
            command, input=request, capture_output=True, env=environment, check=False
        )
    except OSError as error:
        raise failure(None, error.strerror or str(error)) from None
    if ended.returncode != 0:
        raise failure(ended.returncode, ended.stderr.decode(errors="replace"))
    return ended.stdout.decode(errors="replace")


def lean_conf(task_mib: int) -> SparkConf:
    """The user's settings, over defaults for a JVM that only starts other programs."""
    # Until Python has reached the JVM, a SparkConf is empty, and all set in it beats the user's.
    SparkContext._ensure_initialized()
    conf = SparkConf()
    conf.setIfMissing("spark.ui.enabled", "false")
    conf.setIfMissing("spark.log.level", "WARN")
    conf.setIfMissing("spark.executor.defaultJavaOptions", "-XX:TieredStopAtLevel=1")
    # YARN and Kubernetes kill a container whose processes outgrow what it asked for.
    slots = max(number(conf, "spark.executor.cores", 1) // number(conf, "spark.task.cpus", 1), 1)
    if not conf.contains("spark.executor.memoryOverheadFactor"):
        conf.setIfMissing("spark.executor.memoryOverhead", f"{384 + slots * task_mib}m")
    return conf


def number(conf: SparkConf, key: str, default: int) -> int:
    return int(conf.get(key) or default)


def describe(spark: SparkContext, conf: SparkConf) -> dict[str, Any]:
    """Executors may still be on their way, so what was asked for counts too."""
    asked = number(conf, "spark.executor.instances", 0) * number(conf, "spark.executor.cores", 1)
    cores = max(spark.defaultParallelism, asked, number(conf, "spark.cores.max", 0))
    return {"cores": cores, "task_cores": number(conf, "spark.task.cpus", 1)}


def run_round(spark: SparkContext, request: dict[str, Any]) -> dict[str, Any]:
    """Returns what the one accepted attempt of each task printed."""
    tasks = spark.parallelize(request["tasks"], len(request["tasks"]))
    try:
        return {
            "results": tasks.map(partial(run_task, spark.sparkUser(), request["job"])).collect()
        }
    except Py4JJavaError as error:
        text = error.java_exception.getMessage() or str(error)
        if found := re.search(f"{FAILURE_MARK}([0-9a-f]+)", text):
            return {"task_failed": json.loads(bytes.fromhex(found[1]))}
        return {"spark_failed": text.split("\nDriver stacktrace")[0].strip()}


def report_progress(spark: SparkContext, running: Future[dict[str, Any]], launcher: TextIO) -> None:
    tracker = spark.statusTracker()
    while not wait([running], PROGRESS_SECONDS).done:
        for stage in filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())):
            send(launcher, {"tasks_done": stage.numCompletedTasks})


def send(launcher: TextIO, message: dict[str, Any]) -> None:
    print(json.dumps(message), file=launcher, flush=True)


def receive(launcher: TextIO, requests: queue.Queue[dict[str, Any]]) -> None:
    """Ends the driver as soon as the launcher hangs up or dies. The JVM then stops the context."""
    try:
        for line in launcher:
            requests.put(json.loads(line))
    finally:
        os._exit(0)


def main(socket_path: str, binary: str, task_mib: int) -> None:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(socket_path)
    incoming = connection.makefile("r", encoding="utf-8")
    launcher = connection.makefile("w", encoding="utf-8")
    requests: queue.Queue[dict[str, Any]] = queue.Queue()
    threading.Thread(target=receive, args=(incoming, requests), daemon=True).start()

    conf = lean_conf(task_mib)
    spark = SparkContext(conf=conf)
    spark.addFile(binary)
    send(launcher, {"ready": describe(spark, conf)})
    with ThreadPoolExecutor(1) as pool:
        while True:
            running = pool.submit(run_round, spark, requests.get())
            report_progress(spark, running, launcher)
            send(launcher, running.result())


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
