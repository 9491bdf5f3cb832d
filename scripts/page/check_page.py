"""Usage: check_page.py CHROMIUM FOLDER, where `sample_pages` wrote the folder."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import page_plots
import page_text
from playwright.sync_api import Browser, Page, sync_playwright

# Each check, and the samples that it runs on.
ALL = ["crowded", "counters", "disturbed"]
CHECKS: list[tuple[Callable[[Page], None], list[str]]] = [
    (page_text.findings, ["crowded", "counters"]),
    (page_text.disturbance_and_long_names, ["disturbed"]),
    (page_plots.hover, ["crowded"]),
    (page_plots.efficiency_map, ["crowded"]),
    (page_plots.keyboard, ["counters"]),
    (page_plots.saving, ["disturbed"]),
    (page_text.printing, ALL),
    (page_plots.narrow_window, ALL),
]


def failures(browser: Browser, folder: Path, sample: str) -> int:
    # A mailed page has no other file beside it.
    mailed = shutil.copy(folder / sample / "report.html", folder / f"{sample}.html")
    page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
    errors: list[str] = []
    page.on("pageerror", lambda error: errors.append(f"script error: {error}"))
    page.goto(Path(mailed).resolve().as_uri())
    count = 0
    for check in (check for check, samples in CHECKS if sample in samples):
        try:
            check(page)
        except AssertionError as error:
            errors.append(str(error) or "an assertion failed")
        print(f"{sample}: {check.__name__}: {'FAILED: ' + '; '.join(errors) if errors else 'ok'}")
        count += bool(errors)
        errors.clear()
    page.close()
    return count


def main(chromium: str, folder: str) -> bool:
    with sync_playwright() as playwright:
        # Chromium refuses to start as root with its sandbox.
        browser = playwright.chromium.launch(
            executable_path=chromium, chromium_sandbox=os.geteuid() != 0, args=["--disable-gpu"]
        )
        return sum(failures(browser, Path(folder), sample) for sample in ALL) > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
