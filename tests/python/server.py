"""Answers the xtask's requests. xtask/toolbox/src/server.rs describes the protocol."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable


def serve(*commands: Callable[..., str]) -> None:
    """Runs the command that each request names, with the rest of its words as arguments."""
    by_name = {command.__name__: command for command in commands}
    # Whatever an engine prints must not land among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for line in sys.stdin:
        name, *arguments = line.split("\0")[:-1]
        start = time.perf_counter()
        try:
            status, text = "ok", by_name[name](*arguments)
        except Exception:  # noqa: BLE001 - the caller reports it
            status, text = "error", traceback.format_exc()
        seconds = time.perf_counter() - start
        body = text.encode()
        replies.write(f"{status} {seconds} {len(body)}\n".encode() + body)
        replies.flush()


def as_lines(rows: Iterable[Iterable[object]]) -> str:
    """Rows as `hadio count` prints them."""
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)
