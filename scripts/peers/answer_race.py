"""Time to an answer: E(2) of matvec at four sizes, by superlin, criterion and likwid-bench.

Every setting of every tool runs in turns, so all meet the same drift. A tool's error is taken
against its own long-run E, the mean over all of its runs, so no peer pays for measuring a slightly
different thing. likwid-bench has no matvec, and runs ddot over the same bytes.

A virtual machine's host may move the CPUs between caches. The sorted error is taken within each
layout. The peers cannot see it, so it is looked up for them before and after each run, free of charge.

Set OTHER_SUPERLIN to the path of a second build to interleave it too.
"""

import json
import math
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from common import likwid_ddot, likwid_rate, timed

SIZES = [96, 256, 496, 768]
ROUNDS = 20
MAX_ATTEMPTS = 3
BUDGETS = (0.5, 0.75, 1.5)

# For each size: ln E, and the half-width of its 95% interval where the tool gives one.
Answer = list[tuple[float, float | None]]


@dataclass
class Entrant:
    tool: str
    setting: str
    run: Callable[[], tuple[Answer, float, str | None]]
    rounds: int = ROUNDS
    answers: list[Answer] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    # None where the host moved the CPUs during the run.
    layouts: list[str | None] = field(default_factory=list)


def sweep(superlin: Path, sizes: list[int], budget: float) -> tuple[list[Any], float]:
    grid = ["matvec", "--sizes", ",".join(map(str, sizes)), "--threads", 2, "--layouts", "tight"]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--budget", budget, "--json", "--no-report", "--out", folder]
        text, seconds = timed(superlin, "sweep", *grid, *options)
    return json.loads(text)["cells"], seconds


def by_superlin(superlin: Path, budget: float) -> tuple[Answer, float, str | None]:
    """A run that leaves a cell without the blocks for a label is repeated, and that time counts too.

    After MAX_ATTEMPTS the answer is empty.
    """
    seconds = 0.0
    for _ in range(MAX_ATTEMPTS):
        cells, spent = sweep(superlin, SIZES, budget)
        seconds += spent
        for layout in ("tight", "loose"):
            values = [c["efficiency"] for c in cells if c["blocks"] >= 8 and c["layout"] == layout]
            if len(values) == len(SIZES):
                logs = [(math.log(e["estimate"]), math.log(e["high"])) for e in values]
                return [(value, high - value) for value, high in logs], seconds, layout
    return [], seconds, None


def with_layout(
    superlin: Path, peer: Callable[[], tuple[Answer, float]]
) -> tuple[Answer, float, str | None]:
    def look() -> set[str]:
        return {cell["layout"] for cell in sweep(superlin, SIZES[:1], 0.05)[0]}

    before = look()
    answer, seconds = peer()
    found = before | look()
    return answer, seconds, found.pop() if len(found) == 1 else None


def by_criterion(peer: Path, *options: object) -> tuple[Answer, float]:
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"CRITERION_HOME": folder}
        seconds = timed(peer, "--bench", "--noplot", *options, env=env)[1]

        def time(size: int, threads: int) -> tuple[float, float]:
            path = Path(folder, f"matvec-{size}-{threads}", "new", "estimates.json")
            estimates = json.loads(path.read_text())
            typical = estimates["slope"] or estimates["mean"]
            ends = typical["confidence_interval"]
            return typical["point_estimate"], math.log(
                ends["upper_bound"] / ends["lower_bound"]
            ) / 2

        pairs = [(time(size, 1), time(size, 2)) for size in SIZES]
    return [(math.log(a / b / 2), math.hypot(da, db)) for (a, da), (b, db) in pairs], seconds


def by_likwid(test: str, short: bool) -> tuple[Answer, float]:
    answer: Answer = []
    seconds = 0.0
    for size in (8 * n * n for n in SIZES):
        options = ["-i", int(2e9 / size)] if short else []
        (one, first), (two, second) = (likwid_rate(test, size, p, *options) for p in (1, 2))
        answer.append((math.log(two / one / 2), None))
        seconds += first + second
    return answer, seconds


def entrants(superlin: Path) -> list[Entrant]:
    def criterion(setting: str, *options: object, rounds: int = ROUNDS) -> Entrant:
        run = partial(by_criterion, superlin.parent / "examples/criterion-peer", *options)
        return Entrant("criterion", setting, partial(with_layout, superlin, run), rounds)

    def tuned(seconds: float) -> Entrant:
        times = ["--warm-up-time", seconds / 4, "--measurement-time", seconds]
        return criterion(
            f"tuned, {seconds} s a point", *times, "--sample-size", 10, "--nresamples", 1001
        )

    def likwid(setting: str, rounds: int) -> Entrant:
        run = partial(by_likwid, likwid_ddot(), setting == "-i")
        return Entrant("likwid-bench", setting, partial(with_layout, superlin, run), rounds)

    other_build = os.environ.get("OTHER_SUPERLIN")
    return [
        *(
            Entrant("other build", f"--budget {s}s", partial(by_superlin, Path(other_build), s))
            for s in BUDGETS[1:]
            if other_build
        ),
        *(
            Entrant("superlin", f"--budget {s}s", partial(by_superlin, superlin, s))
            for s in BUDGETS
        ),
        *map(tuned, (0.01, 0.04, 0.15, 0.5)),
        criterion("--quick", "--quick"),
        criterion("defaults", rounds=1),
        likwid("-i", ROUNDS // 4),
        likwid("defaults", 1),
    ]


def errors_of(
    entrant: Entrant, field_: list[Entrant], by_layout: bool
) -> list[tuple[float, float | None]]:
    """Each figure's error against its tool's other runs, with its half-width."""
    own = [
        run
        for other in field_
        if other.tool == entrant.tool
        for run in zip(other.answers, other.layouts)
    ]
    errors = []
    for answer, layout in zip(entrant.answers, entrant.layouts):
        like = [
            a for a, at in own if a is not answer and (not by_layout or layout and at == layout)
        ]
        for (value, half), others in zip(answer, zip(*like)):
            errors.append((value - statistics.mean(other for other, _ in others), half))
    return errors


def root_mean_square(errors: list[tuple[float, float | None]]) -> float:
    return math.sqrt(statistics.mean(error**2 for error, _ in errors)) if errors else math.nan


def main(superlin: Path) -> None:
    field_ = entrants(superlin)
    for turn in range(ROUNDS):
        for entrant in field_:
            if turn % (ROUNDS // entrant.rounds) == ROUNDS // entrant.rounds // 2:
                answer, seconds, layout = entrant.run()
                entrant.seconds.append(seconds)
                if answer:
                    entrant.answers.append(answer)
                    entrant.layouts.append(layout)

    scores = []
    print(f"{'':40}{'done':>5}{'seconds':>9}{'RMS error':>11}{'sorted':>9}{'coverage':>15}")
    for entrant in field_:
        pooled, errors = (errors_of(entrant, field_, by_layout) for by_layout in (False, True))
        intervals = [abs(error) <= half for error, half in errors if half is not None]
        held = f"{statistics.mean(intervals):.0%}" if intervals else "none"
        seconds, rms = statistics.mean(entrant.seconds), root_mean_square(errors)
        scores.append((entrant, seconds, rms))
        figures = f"{seconds:9.2f}{root_mean_square(pooled):11.1%}{rms:9.1%}{held:>15}"
        print(f"{entrant.tool:14}{entrant.setting:26}{len(entrant.answers):5}{figures}")

    for ours, our_seconds, our_rms in (score for score in scores if score[0].tool == "superlin"):
        print(f"\nsuperlin {ours.setting} is")
        for tool in ("criterion", "likwid-bench"):
            tried = [(e.setting, seconds, rms) for e, seconds, rms in scores if e.tool == tool]
            *repeated, (_, default_seconds, _) = tried
            as_good = [seconds for _, seconds, rms in repeated if rms <= our_rms]
            ratio = (
                min(as_good) if as_good else max(seconds for _, seconds, _ in repeated)
            ) / our_seconds
            best = (
                "at the same error or less"
                if as_good
                else "at its longest tuned setting, whose error is larger"
            )
            print(
                f"  {ratio:.1f}x sooner than {tool} {best}, and {default_seconds / our_seconds:.0f}x than its defaults"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
