"""Memory and CPU time of importing transcripts, at two sizes: `python -m benchmarks.lab_import [COUNT]`.

Each is a dry run that imports every transcript, in a process of its own. Not for Windows, which lacks `wait4`.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.tom import logged
from tests.tom.support import WORDS


def measure(count: int) -> tuple[float, float, float]:
    """The logs' megabytes, the peak memory in megabytes, and the CPU seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        logs, spec, rng = Path(scratch, "logs.jsonl"), Path(scratch, "spec.json"), random.Random(0)
        with logs.open("w", encoding="utf-8") as file:
            file.writelines(logged.openai_line(n, " ".join(rng.choices(WORDS, k=250))) + "\n" for n in range(count))
        spec.write_text(json.dumps(logged.spec(logs, predictors=["scripted:uniform"], episodes=count)))
        command = [str(Path(sys.executable).with_name("ethogram")), "tom", "run", str(spec), "--dry-run", "--json"]
        with Path(scratch, "plan.json").open("w+") as plan:
            process = subprocess.Popen(command, env=os.environ | {"ETHOGRAM_HOME": scratch}, stdout=plan)
            _, _, used = os.wait4(process.pid, 0)
            plan.seek(0)
            assert json.load(plan)["logs"]["used"] == count
        peak = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return logs.stat().st_size / 1e6, peak, used.ru_utime + used.ru_stime


if __name__ == "__main__":
    most = int(sys.argv[1]) if sys.argv[1:] else 10_000
    print("transcripts  logs (MB)  peak (MB)  CPU (s)")
    for count in (most // 10, most):
        print("{:11,}  {:9.0f}  {:9.0f}  {:7.1f}".format(count, *measure(count)), flush=True)
