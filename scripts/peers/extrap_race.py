#!/usr/bin/env python3
"""Races `superlin fit` against Extra-P at forecasting T(64) from the same seeded timings.

Neither tool is told the true model. Extra-P runs with negative exponents, once with its default
modeler and once with its segmented one, and each row shows whichever did better.
"""

import argparse
import json
import logging
import math
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
from extrap.entities.coordinate import Coordinate
from extrap.entities.measurement import Measurement
from extrap.modelers.single_parameter import all_modelers

Truth = Callable[[float], float]
Timings = dict[int, list[float]]

TARGET = 64
GRIDS = {"1..16": list(range(1, 17)), "1,2,4,8,16": [1, 2, 4, 8, 16]}
MODELERS = ["Default", "Segmented"]


def amdahl(serial: float, parallel_cost: Truth = lambda _: 1.0) -> Truth:
    return lambda p: 100 * (serial + (1 - serial) * parallel_cost(p) / p)


def step(start: int, cost: float = 0.5) -> Truth:
    return amdahl(0.05, lambda p: cost if p >= start else 1.0)


def usl(sigma: float, kappa: float) -> Truth:
    return lambda p: 100 * (1 + sigma * (p - 1) + kappa * p * (p - 1)) / p


SHAPES: dict[str, Truth] = {
    "Amdahl, f = 0.05": amdahl(0.05),
    "halved from p = 8": step(8),
    "halved from p = 3": step(3),
    "halved from p = 12": step(12),
    "15% less from p = 8": step(8, 0.85),
    "S-shaped step": amdahl(0.05, lambda p: 0.75 - 0.25 * math.tanh((p - 6) / 2)),
    "misses fade out": amdahl(0.05, lambda p: 0.5 + 0.5 * math.exp((1 - p) / 3)),
    "Amdahl, f = 0.01": amdahl(0.01),
    "Amdahl, f = 0.2": amdahl(0.2),
    "USL 0.03, 0.001": usl(0.03, 0.001),
    "USL -0.04, 0.002": usl(-0.04, 0.002),
    "100/p + log2 p": lambda p: 100 / p + math.log2(p),
    "halo, p^-1/2": lambda p: 1 + 90 / p + 9 / math.sqrt(p),
    "power, p^-0.8": lambda p: 100 * math.pow(p, -0.8),
    "no gain past p = 6": lambda p: 5 + 95 / min(p, 6),
    # No model of superlin has any of the following shapes.
    "bell-shaped fade": amdahl(0.03, lambda p: 0.6 + 0.4 * math.exp(-(((p - 1) / 5) ** 2))),
    "misses fall as 1/p": amdahl(0.05, lambda p: 0.5 + 0.5 / p),
    "slow fade": amdahl(0.02, lambda p: 0.4 + 0.6 * math.exp((1 - p) / 5)),
    "two steps": amdahl(0.04, lambda p: 1 if p < 3 else 0.8 if p < 9 else 0.55),
    "soft plateau": lambda p: 5 + 95 * math.pow(p**-4 + 6**-4, 0.25),
    "long-tailed step": amdahl(0.04, lambda p: 0.55 + 0.45 / (1 + math.pow(p / 4, 1.5))),
    "misses fall as p^-1/2": amdahl(0.03, lambda p: 0.4 + 0.6 / math.sqrt(p)),
    "three steps": amdahl(0.03, lambda p: 1 - 0.15 * sum(p >= at for at in (2, 6, 11))),
    "half stops at p = 5": lambda p: 2 + 50 / p + 48 / min(p, 5),
    "48 uneven chunks": lambda p: 2 + 98 * math.ceil(48 / p) / 48,
    "SMT past p = 8": lambda p: 5 + 95 / (min(p, 8) + 0.3 * max(p - 8, 0)),
}


def write_table(path: Path, cases: list[Timings]) -> None:
    rows = [
        f"case{index},{p},{seconds!r}\n"
        for index, timings in enumerate(cases)
        for p, repeats in timings.items()
        for seconds in repeats
    ]
    path.write_text("series,threads,seconds\n" + "".join(rows))


def superlin(binary: Path, table: Path) -> list[dict[str, float]]:
    """Each series' forecast of the time, with its interval."""
    command = [str(binary), "fit", str(table), "--predict", str(TARGET), "--json"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return [fit["forecasts"][0]["seconds"] for fit in json.loads(output)["fits"]]


def extrap(modeler_name: str, timings: Timings) -> float:
    """Extra-P's forecast; infinite where it gives none."""
    modeler = all_modelers[modeler_name]()
    modeler.allow_negative_exponents = True
    points = [Measurement(Coordinate(p), None, None, times) for p, times in timings.items()]
    model = modeler.create_model(points)
    forecast = float(model.hypothesis.function.evaluate(float(TARGET)))
    return forecast if math.isfinite(forecast) else math.inf


def race_accuracy(options: argparse.Namespace, table: Path) -> None:
    print(f"Median error of T({TARGET}), {options.repeats} repeats, {options.noise:.0%} noise;")
    print(f"superlin on {options.cases} cases, and both tools on the first {options.shared}\n")
    print("| truth | p | superlin | held | width | superlin, shared | Extra-P | modeler |")
    print("|---|---|--:|--:|--:|--:|--:|---|")
    for shape_index, (name, truth) in enumerate(list(SHAPES.items())[: options.shapes]):
        for grid_name, grid in GRIDS.items():
            random = np.random.default_rng([options.seed, shape_index, len(grid)])
            cases = [
                {
                    p: (truth(p) * random.normal(1, options.noise, options.repeats)).tolist()
                    for p in grid
                }
                for _ in range(options.cases)
            ]
            write_table(table, cases)
            ours, true = superlin(options.superlin, table), truth(TARGET)
            errors = [abs(at["estimate"] / true - 1) for at in ours]
            held = sum(at["low"] <= true <= at["high"] for at in ours) / len(ours)
            width = median((at["high"] - at["low"]) / true for at in ours)
            row = f"| {name} | {grid_name} | {median(errors):.2%} | {held:.0%} | {width:.0%} |"
            shared = cases[: options.shared]
            if shared:
                theirs, modeler = min(
                    (median(abs(extrap(modeler, case) / true - 1) for case in shared), modeler)
                    for modeler in MODELERS
                )
                row += f" {median(errors[: len(shared)]):.2%} | {theirs:.2%} | {modeler.lower()} |"
            print(row, flush=True)


def race_time(binary: Path, table: Path) -> None:
    """One fit as a user runs it: a new process that reads a file."""
    random = np.random.default_rng(0)
    timings = {p: (amdahl(0.05)(p) * random.normal(1, 0.02, 5)).tolist() for p in GRIDS["1..16"]}
    write_table(table, [timings])
    text = table.with_suffix(".txt")
    lines = ["PARAMETER p", "POINTS " + " ".join(map(str, timings)), "REGION all", "METRIC time"]
    lines += ["DATA " + " ".join(map(str, times)) for times in timings.values()]
    text.write_text("\n".join(lines) + "\n")
    command = [sys.executable, "-m", "extrap.extrap.extrapcmd", "--text", str(text)]
    command += ["--options", "allow_negative_exponents=True"]

    def seconds(work: Callable[[], object]) -> float:
        durations = []
        for _ in range(5):
            start = time.perf_counter()
            work()
            durations.append(time.perf_counter() - start)
        return median(durations)

    ours = seconds(lambda: superlin(binary, table))
    theirs = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    library = seconds(lambda: extrap("Default", timings))
    print(f"\nOne fit of p = 1..16 on {os.cpu_count()} CPUs, median of five:")
    print(f"superlin's command {ours * 1e3:.1f} ms")
    print(f"Extra-P's command {theirs * 1e3:.0f} ms ({theirs / ours:.0f}x)")
    print(
        f"Extra-P's modeler alone, already loaded, {library * 1e3:.0f} ms ({library / ours:.1f}x)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("superlin", type=Path, help="a release build of superlin")
    parser.add_argument("--cases", type=int, default=200, help="data sets for each row")
    parser.add_argument("--shared", type=int, default=15, help="how many Extra-P fits too, or 0")
    parser.add_argument("--shapes", type=int, default=len(SHAPES), help="only the first so many")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--noise", type=float, default=0.02)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.superlin = options.superlin.resolve()
    # Extra-P warns on every fit that the segmented modeler wants more points.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "times.csv")
        race_accuracy(options, table)
        if options.shared:
            race_time(options.superlin, table)


if __name__ == "__main__":
    main()
