"""A pytest plugin that records which lines each file of tests executes in its own process. It needs Python 3.12.

EXECUTED=lines.json PYTHONPATH=benchmarks pytest -p executed
"""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

ROOT = os.path.join(os.getcwd(), "")
TOOL = sys.monitoring.COVERAGE_ID
lines = defaultdict(set)


def pytest_runtest_logstart(nodeid):
    def record(code, number):
        if code.co_filename.startswith(ROOT) and "site-packages" not in code.co_filename:
            lines[test].add((Path(code.co_filename).relative_to(ROOT).as_posix(), number))
        return sys.monitoring.DISABLE

    if not lines:
        sys.monitoring.use_tool_id(TOOL, "executed")
        sys.monitoring.set_events(TOOL, sys.monitoring.events.LINE)
    if (test := nodeid.partition("::")[0]) not in lines:
        lines[test] = set()
        sys.monitoring.register_callback(TOOL, sys.monitoring.events.LINE, record)
        sys.monitoring.restart_events()


def pytest_sessionfinish():
    sys.monitoring.set_events(TOOL, 0)
    Path(os.environ["EXECUTED"]).write_text(json.dumps({test: sorted(each) for test, each in lines.items()}), "utf-8")
