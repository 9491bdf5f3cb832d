"""Judges what the cases of cases.sh left behind. Usage: judge.py SUPERLIN FOLDER CASE..."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LEAST_BLOCKS = 8
SPARE_THREADS = 3
MOST_REMOTE_SHARE = 0.02

# The exit status, and words of the output, where a case calls for any.
EXPECTED = {
    "busy_cpu": (0, "kept the cores of CPUs 0-1 busy"),
    "across_sockets": (0, "CPUs 4,6 may use no local memory"),
    "low_limits": (1, "raise `ulimit -u`"),
    "stopped_probe": (1, "go on with --resume"),
    "counters": (0, "software clocks stood in"),
    "few_descriptors": (0, "raise `ulimit -Hn`"),
}


def measured(findings: Any, blocks: list[Any]) -> Iterator[tuple[bool, str]]:
    cells = findings["cells"]
    whole = sum(cell["blocks"] >= LEAST_BLOCKS for cell in cells)
    planned = len(cells) + len(findings["skipped"]) + len(findings["failed"])
    yield 0 < whole == planned, f"{whole} of {planned} cells measured"
    samples = sum(len(block["samples"]) for block in blocks)
    remote = findings["samples_discarded"].get("remote-pages", 0)
    yield remote < MOST_REMOTE_SHARE * samples, f"{remote} of {samples} samples had remote pages"


def particular(
    case: str, log: str, plan: Any, cells: Any, blocks: list[Any]
) -> Iterator[tuple[bool, str]]:
    if case == "full_node":
        free_kib = int(log.split("MemFree:")[1].split()[0])
        yield free_kib < 40_000, f"node 1 had {free_kib} KiB free"
        looked_up = sum(block["page_nodes"]["team"].get("1", 0) for block in blocks)
        yield looked_up > 0, f"{looked_up} pages were found on it"
    elif case == "busy_cpu":
        yield all(min(team["cpus"]) > 1 for team in plan["teams"]), "no team has the busy core"
    elif case == "across_sockets":
        mixed = [block for block in blocks if max(plan["teams"][block["cell"]["team"]]["cpus"]) > 7]
        yield min(block["baseline_cpu"] for block in mixed) > 7, "baselines have local memory"
    elif case == "openmp":
        allowed = cells[0]["program"]["team"]["profile"]["cpus"]
        yield set(allowed) <= set(plan["teams"][0]["cpus"]), f"the program kept to CPUs {allowed}"
    elif case == "sampled":
        first = cells[0]["program"]["losses"][0]
        found = (first["kinds"], first["function"])
        yield found == (["serial"], "serial"), f"the largest loss is {found}"
    elif case == "mpi":
        masks = cells[-1]["program"]["team"]["profile"]["rank_cpus"]
        cpus = [cpu for mask in masks for cpu in mask]
        yield len(masks) == 3 and len(set(cpus)) == len(cpus), f"the ranks had CPUs {masks}"
    elif case in ("counters", "few_descriptors"):
        samples = [sample for block in blocks for sample in block["samples"]]
        teams = [sample.get("counters", {}) for sample in samples if sample["side"] == "team"]
        widths = {len(counts) for counters in teams for counts in counters.values()}
        yield widths == {64} and all(teams), f"every team sample has counts of {widths} threads"
        groups = {tuple(counters) for counters in teams}
        counted = [count["counter"] for count in cells[0]["counters"]]
        if case == "counters":
            yield (len(groups), len(counted)) == (3, 6), f"{len(groups)} groups gave {counted}"
            condition = cells[0]["condition"]
            yield (
                condition["unit"] == "cycles" and condition["counted_mc_p"] is not None,
                "MC was counted",
            )
        else:
            yield 0 < len(counted) < 6, f"the limit left room for {counted}"


def checks(superlin: str, run: Path) -> Iterator[tuple[bool, str]]:
    log, status = (run.with_suffix(suffix).read_text() for suffix in (".log", ".status"))
    expected_status, words = EXPECTED.get(run.name, (0, ""))
    yield int(status) == expected_status and "panicked" not in log, f"exit status {int(status)}"
    if words:
        yield words in " ".join(log.split()), f"it says '{words}'"
    if run.name == "low_limits":
        return
    report = subprocess.run([superlin, "report", run, "--json"], capture_output=True, check=False)
    yield bool(report.stdout), "the run opens"
    if int(status) != 0 or not report.stdout:
        return
    findings, plan = json.loads(report.stdout), json.loads((run / "run.json").read_text())["plan"]
    blocks = [json.loads(line) for line in (run / "blocks.jsonl").read_text().splitlines()]
    yield "Timed on an emulator" in log, "it is marked as emulated"
    yield from measured(findings, blocks)
    threads, kib = map(int, run.with_suffix(".use").read_text().split())
    cpus = len({cpu for team in plan["teams"] for cpu in team["cpus"]})
    yield (
        threads <= cpus + SPARE_THREADS,
        f"{threads} threads for {cpus} CPUs, {kib >> 10} MiB of addresses",
    )
    yield from particular(run.name, log, plan, findings["cells"], blocks)


def main() -> int:
    superlin, folder, *cases = sys.argv[1:]
    failed = 0
    for case in cases:
        results = list(checks(superlin, Path(folder, case)))
        passed = all(held for held, _ in results)
        found = "; ".join(what if held else f"WRONG: {what}" for held, what in results)
        print(f"{'ok' if passed else 'FAILED'} {case}: {found}")
        if not passed:
            print(Path(folder, f"{case}.log").read_text())
        failed += not passed
    print(f"{len(cases) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
