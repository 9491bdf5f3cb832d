"""matvec and dot-reused against OpenBLAS, faer and likwid-bench, on one core at each level."""

import csv
import math
import os
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from common import likwid_ddot, likwid_rate, machine, timed

# likwid-bench is another process, so it takes turns with ours to meet the same drift.
ROUNDS = 5


def footprints(superlin: Path) -> dict[str, int]:
    caches = machine(superlin)["machine"]["topology"]["caches"]
    sizes = sorted({cache["level"]: cache["bytes"] for cache in caches}.values())
    inside = [sizes[0] // 2] + [int(math.sqrt(a * b)) for a, b in zip(sizes, sizes[1:])]
    return {f"L{at + 1}": size for at, size in enumerate(inside)} | {"memory": 4 * sizes[-1]}


def openblas_environment() -> dict[str, str]:
    """An OpenBLAS older than the CPU would fall back to slow kernels, so name its widest."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        env["OPENBLAS_CORETYPE"] = "SkylakeX"
    return env | {"OPENBLAS_NUM_THREADS": "1"}


def main(superlin: Path) -> None:
    test, names = likwid_ddot(), ["superlin", "OpenBLAS", "faer"]
    print(f"{'GB/s':18}{''.join(f'{name:>10}' for name in names)}{'likwid':>10}   ours / best peer")
    for level, size in footprints(superlin).items():
        rounds: dict[str, list[list[float]]] = defaultdict(list)
        for _ in range(ROUNDS):
            peers = superlin.parent / "kernel-peers"
            text = timed(peers, size, env=openblas_environment())[0]
            likwid = likwid_rate(test, size, 1, "-i", max(10, int(1e10 / size)))[0]
            for row in csv.DictReader(text.splitlines()):
                rounds[row["kernel"]].append([float(row[name]) for name in names] + [likwid])
        for kernel, rows in rounds.items():
            rates = [statistics.median(column) for column in zip(*rows)]
            shown = "".join(f"{rate / 1e9:10.1f}" for rate in rates)
            print(f"{kernel:11}{level:7}{shown}   {rates[0] / max(rates[1:]):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
