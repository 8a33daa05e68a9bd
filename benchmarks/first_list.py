"""From starting `backline stdio` on a new workspace to its first tool list."""

import json
import statistics
import subprocess
import sys
import time

from benchmarks.measuring import report, seconds_taken
from tests.support.rack import clean_environment

ROUNDS = 7
OPENING = [
    {
        "id": 1,
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "benchmark", "version": "1"},
        },
    },
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]


def run(folder):
    command = [sys.executable, "-c", "import mcp.server, os; os._exit(0)"]
    imports, lists = [], []
    for number in range(ROUNDS):
        imports.append(seconds_taken(lambda: subprocess.run(command, check=True)))
        lists.append(_first_list(folder / f"workspace {number}"))
    report("starting Python and importing the MCP SDK", statistics.median(imports), "s")
    report("the first tool list", statistics.median(lists), "s")
    ratio = statistics.median(each / base for each, base in zip(lists, imports, strict=True))
    report("the list over the import", ratio, "x", under=1.5)


def _first_list(workspace):
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "backline_cli", "stdio"],
        env=clean_environment(BACKLINE_WORKSPACE=workspace, BACKLINE_SIMULATE=1),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as rack:
        for message in OPENING:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=rack.stdin, flush=True)
            if "id" in message:
                answer = json.loads(rack.stdout.readline())
        seconds = time.perf_counter() - started
    assert len(answer["result"]["tools"]) >= 70
    return seconds
