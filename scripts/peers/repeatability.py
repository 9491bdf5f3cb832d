"""How well repeated sweeps on one machine agree: their intervals, regions and labels.

Usage: repeatability.py SUPERLIN RUN RUN...

Cells are compared within a stratum, which is a layout with or without SMT contention. A cell's
long-run E is its mean over the other runs, so no run is judged against itself.
"""

import gzip
import json
import math
import statistics
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from common import timed

CONTROLS = {"dot", "search-uniform"}
MIN_BLOCKS = 8
MIN_OTHER_RUNS = 3
MIN_PEAK = 1.3
MIN_REGION_SIZES = 7
# Of an edge from its median over the runs.
MAX_EDGE_DEVIATION = 0.12


def sum_usable_seconds(run: Path) -> float:
    """The time inside samples that were not discarded."""
    log = run / "blocks.jsonl"
    text = log.read_bytes() if log.exists() else gzip.decompress(Path(f"{log}.gz").read_bytes())
    blocks = [block for block in map(json.loads, text.splitlines()) if "disturbed" not in block]
    samples = (sample for block in blocks for sample in block["samples"])
    return float(sum(sample["seconds"] for sample in samples if "disturbed" not in sample))


def print_coverage(cells: list[Any], stratum: str) -> None:
    groups: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for cell in cells:
        key = (cell["series"], cell["size"], cell["threads"], cell["layout"])
        groups[key].append(cell["efficiency"])
    errors, half_widths = [], []
    for group in (group for group in groups.values() if len(group) > MIN_OTHER_RUNS):
        logs = [math.log(efficiency["estimate"]) for efficiency in group]
        for efficiency, log in zip(group, logs):
            errors.append(abs(log - (sum(logs) - log) / (len(logs) - 1)))
            half_widths.append(math.log(efficiency["high"]) - log)
    if len(errors) < 2:
        return
    ratios = [error / half_width for error, half_width in zip(errors, half_widths)]
    print(
        f"{stratum}: coverage {statistics.mean(ratio <= 1 for ratio in ratios):.1%}"
        f" of {len(ratios)} cells, median half-width {statistics.median(half_widths):.1%},"
        f" {1 / statistics.quantiles(ratios, n=20)[-1]:.2f} times the width that covers 95%"
    )


def print_regions(reports: list[Any]) -> None:
    """Regions are matched by their cache level, and by the stratum of most of their cells."""
    groups: dict[tuple[str, ...], list[Any]] = defaultdict(list)
    for region in (region for report in reports for region in report["regions"]):
        if region["peak_efficiency"]["estimate"] > MIN_PEAK and region["label"] == "superlinear":
            is_contended = 2 * region["contended_cells"] > region["cells"]
            cause = f"L{region['cause_level']}" if region["cause_level"] else region["cause"]
            stratum = "contended" if is_contended else "uncontended"
            groups[region["series"], region["layout"], cause, stratum].append(region)
    outcomes: list[bool] = []
    for key, regions in sorted(groups.items()):
        size_counts = [region["cells"] for region in regions]
        line = f"{' '.join(key):48}{len(regions):3} regions of {min(size_counts)}..{max(size_counts)} sizes"
        for side in ("from", "to"):
            edges = [
                (region[f"{side}_edge"] or {"estimate": region[f"{side}_size"]})["estimate"]
                for region in regions
            ]
            deviations = [abs(edge / statistics.median(edges) - 1) for edge in edges]
            if len(edges) > 1 and max(size_counts) > 1:
                outcomes += [deviation <= MAX_EDGE_DEVIATION for deviation in deviations]
            line += f", {side} {min(edges):.0f}..{max(edges):.0f} (±{max(deviations):.0%})"
        print(line)
    counts = [region["cells"] for regions in groups.values() for region in regions]
    dense_count = sum(count >= MIN_REGION_SIZES for count in counts)
    print(f"{dense_count} of {len(counts)} regions have at least {MIN_REGION_SIZES} sizes")
    print(f"{sum(outcomes)} of {len(outcomes)} edges are within {MAX_EDGE_DEVIATION:.0%}")


def main(superlin: Path, runs: list[Path]) -> None:
    reports = []
    for run in runs:
        report = json.loads(timed(superlin, "report", run, "--json")[0])
        reports.append(report)
        cells = report["cells"]
        print(
            f"{run.name}: {len(cells)} cells, {len(report['skipped'])} skipped,"
            f" {statistics.mean(cell['label'] != 'unresolved' for cell in cells):.0%} resolved,"
            f" {statistics.mean(bool(cell['shared_cores']) for cell in cells):.0%} contended,"
            f" {sum_usable_seconds(run):.1f} s in usable samples"
        )
    cells = [cell for report in reports for cell in report["cells"]]
    labelled = [cell for cell in cells if cell["blocks"] >= MIN_BLOCKS]
    print_coverage([cell for cell in labelled if not cell["shared_cores"]], "uncontended")
    print_coverage([cell for cell in labelled if cell["shared_cores"]], "contended")
    print_regions(reports)
    print("controls:", dict(Counter(cell["label"] for cell in cells if cell["series"] in CONTROLS)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), [Path(run) for run in sys.argv[2:]])
