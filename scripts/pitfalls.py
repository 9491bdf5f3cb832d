#!/usr/bin/env python3
"""Runs the programs of examples/pitfalls.c, and fails if one gets a label that is not its true one.

They spin on the wall clock, so run it on a quiet machine with two cores or more.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "examples" / "pitfalls.c"
TIME = r"--time 'time: (\S+)'"
SPEED = r"'speed: (\S+)'"


@dataclass
class Case:
    mode: str
    options: str
    # None where the two sides do not do the same job, so that no label is true.
    truth: str | None
    argument: str = "1"
    needs_label: bool = False


CASES = [
    Case("honest", TIME, "sublinear", "0.92", needs_label=True),
    Case("honest", TIME, "linear", "1.00", needs_label=True),
    Case("honest", TIME, "superlinear", "1.08", needs_label=True),
    Case("pause_now_and_then", f"{TIME} --budget 6s", "sublinear"),
    Case("whole_milliseconds", TIME, "sublinear"),
    Case("slow_tick", TIME, "sublinear"),
    Case("cpu_time_of_a_part", TIME, "linear"),
    Case("no_barrier", TIME, "sublinear"),
    Case("small_rate", f"--time {SPEED}", "sublinear"),
    Case("rate_per_thread", f"--rate {SPEED}", "linear"),
    Case("changing_prefix", f"--rate {SPEED}", "sublinear", needs_label=True),
    Case("more_iterations", TIME, "sublinear"),
    Case("lost_rows", "", None, "{tmp}/result"),
    Case("gives_up", "--accept-status 10,20", None),
    Case("background_flush", "", "sublinear"),
    Case("checkpoint", "", "linear", "{data}/checkpoint"),
    Case("stale_cache", "", "linear"),
    Case("own_affinity", "", "linear"),
    Case("suspended", "--budget 6s", "sublinear", needs_label=True),
    Case("tiny", "", "linear"),
]


def verdict(superlin: Path, program: Path, case: Case) -> tuple[str, str]:
    """The label, and the efficiency or why there is no label."""
    budget = "" if "--budget" in case.options else "--budget 3s"
    options = shlex.split(f"--threads 2 --layouts tight --no-report --json {budget} {case.options}")
    command = [str(superlin), "run", *options, "--", str(program), case.mode, "{threads}"]
    with tempfile.TemporaryDirectory() as folder:
        variables = {**os.environ, "XDG_STATE_HOME": folder}
        done = subprocess.run(
            [*command, case.argument], cwd=folder, env=variables, capture_output=True, check=False
        )
    findings = json.loads(done.stdout)
    if not findings["cells"]:
        return "unresolved", (findings["failed"] + findings["skipped"])[0]["reason"]
    cell = findings["cells"][0]
    return cell["label"], cell["doubt"] or f"E = {cell['efficiency']['estimate']:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("superlin", type=Path, help="the binary")
    superlin = parser.parse_args().superlin.resolve()
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "pitfalls"
        subprocess.run(["cc", "-O2", "-pthread", str(SOURCE), "-o", str(program)], check=True)
        for case in CASES:
            label, detail = verdict(superlin, program, case)
            right = label == case.truth or (label == "unresolved" and not case.needs_label)
            wrong += not right
            print(f"{'ok' if right else 'WRONG':<6}{case.mode:<20}{label:<13}{detail}", flush=True)
    if wrong:
        raise SystemExit(f"{wrong} of {len(CASES)} verdicts are wrong")


if __name__ == "__main__":
    main()
