"""Checks of a page's findings and tables."""

import subprocess
from collections import Counter

from playwright.sync_api import Page

# Text that a page cuts off can still be in its PDF, so only what lies on the sheet is read.
A4_POINTS = ["-x", "0", "-y", "0", "-W", "595", "-H", "842"]


def findings(page: Page) -> None:
    finding = page.locator(".finding")
    text = finding.inner_text()
    assert "dot-reused is superlinear on" in text and "peak efficiency" in text, text
    assert finding.bounding_box()["y"] < 450, "the finding is not near the top"
    finding.locator("a").click()
    heading = page.locator("section:target h2")
    assert heading.inner_text() == "dot-reused", "the link leads elsewhere"
    assert 0 < heading.bounding_box()["y"] < 200, "the link does not bring its series into view"


def disturbance_and_long_names(page: Page) -> None:
    first = page.locator("main p, main .finding").first.inner_text()
    assert first.startswith("Too disturbed to conclude") and "other processes" in first, first
    assert "Too disturbed" in page.locator("header").inner_text(), "the header gives a verdict"
    names = page.locator(".finding a").all_inner_texts()
    assert any(name.startswith("<img src=x> &") for name in names), names
    assert page.locator("img").count() == 0, "a name became markup"


def printing(page: Page) -> None:
    """Each row must be on paper with all its cells, in order."""
    folded = page.locator("details:not([open])").count()
    rows = page.evaluate("[...document.querySelectorAll('tr')].map((row) => row.textContent)")
    assert folded and rows, "the sample has no folded table"
    pdf = page.pdf(format="A4", margin=dict.fromkeys(["top", "right", "bottom", "left"], "15mm"))
    command = ["pdftotext", "-raw", "-nopgbrk", *A4_POINTS, "-", "-"]
    read = subprocess.run(command, input=pdf, capture_output=True, check=True)
    paper = squeezed(read.stdout.decode())
    wanted = Counter(map(squeezed, rows))
    lost = [row for row, times in wanted.items() if paper.count(row) < times]
    assert not lost, f"{len(lost)} of {len(wanted)} rows are not whole, such as {lost[0]}"
    assert page.locator("details:not([open])").count() == folded, "the tables stay unfolded"


def squeezed(text: str) -> str:
    """Without spaces, since a cell may wrap anywhere."""
    return "".join(text.split())
