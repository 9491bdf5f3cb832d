"""Checks of a page's plots."""

import struct
from base64 import b64encode
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import Locator, Page

SVG = "{http://www.w3.org/2000/svg}"

# Each target's centre on the screen and its tip.
TARGETS = """(plot) => [...plot.querySelectorAll("[data-tip]")].map((target) => {
  const box = target.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2, target.dataset.tip];
})"""

# The share of a PNG's pixels that are not nearly white.
INKED = """async (data) => {
  const image = new Image();
  image.src = `data:image/png;base64,${data}`;
  await image.decode();
  const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
  pen.drawImage(image, 0, 0);
  const bytes = pen.getImageData(0, 0, image.width, image.height).data;
  return bytes.filter((byte, at) => at % 4 == 0 && byte < 200).length / (bytes.length / 4);
}"""

# The plots that reach past the window, or past something that clips them.
CUT_OFF = """[...document.querySelectorAll("figure svg")].filter((svg) => {
  const box = svg.getBoundingClientRect();
  for (let outer = svg.parentElement; outer; outer = outer.parentElement) {
    const { left, right } = outer.getBoundingClientRect();
    const clips = getComputedStyle(outer).overflowX != "visible" || !outer.parentElement;
    if (clips && (box.left < left - 1 || box.right > right + 1)) return true;
  }
  return box.width < 0.8 * innerWidth;
}).map((svg) => svg.getAttribute("aria-label"))"""


def plot(page: Page, title: str) -> Locator:
    found = page.locator(f"figure:has(svg[aria-label*='{title}']) > *:first-child").first
    found.evaluate("(plot) => plot.scrollIntoView({ block: 'center' })")
    # The scroll event comes with the next frame, and hides the tip.
    page.evaluate("new Promise(requestAnimationFrame)")
    return found


def tip(page: Page) -> str:
    return str(page.evaluate("((tip) => tip.hidden ? '' : tip.textContent)(window.tip)"))


def hover(page: Page) -> None:
    """Points at the markers that others overlap most."""
    markers = plot(page, "speedup against size").evaluate(TARGETS)

    def gap(x: float, y: float) -> float:
        return float(sorted(abs(complex(x - a, y - b)) for a, b, _ in markers)[1])

    # No pointer tells apart markers within a pixel or two of each other.
    crowded = sorted((gap(x, y), x, y, text) for x, y, text in markers if 2 < gap(x, y) < 6)[:20]
    assert len(crowded) >= 10, "the sample is not crowded"
    for _, x, y, text in crowded:
        page.mouse.move(x, y)
        assert tip(page) == text, f"pointing at {text!r} shows {tip(page)!r}"
    page.mouse.move(2, 400)
    assert not tip(page), "the tip stays after the pointer has left"


def efficiency_map(page: Page) -> None:
    markers = plot(page, "speedup against size").evaluate(TARGETS)
    tiles = plot(page, ": efficiency").evaluate(TARGETS)
    timed = [text for *_, text in tiles if "skipped" not in text]
    assert timed == [text for *_, text in markers], "the map's cells are not those of the curves"
    skipped = [(x, y) for x, y, text in tiles if "skipped" in text]
    assert skipped, "the map has no skipped cell"
    page.mouse.move(*skipped[0])
    assert "no time" in tip(page), f"a skipped cell shows {tip(page)!r}"


def keyboard(page: Page) -> None:
    page.locator("nav a").last.focus()
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator(".plot:focus").count():
            break
    assert page.locator(".plot:focus").count(), "Tab reaches no plot"
    for *_, text in page.locator(".plot:focus").evaluate(TARGETS):
        assert tip(page) == text, f"stepping to {text!r} shows {tip(page)!r}"
        page.keyboard.press("ArrowRight")

    plot(page, "rate against size").focus()
    for key, start in [
        ("ArrowRight", "N = 59, baseline"),
        ("ArrowUp", "N = 59 on 2 threads"),
        ("Home", "N = 48 on 2 threads"),
        ("ArrowDown", "N = 48, baseline"),
    ]:
        page.keyboard.press(key)
        assert tip(page).startswith(start), f"{key} shows {tip(page)!r}"
    page.keyboard.press("Escape")
    assert not tip(page), "Escape leaves the tip"


def saved(page: Page, kind: str) -> bytes:
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Save {kind}").last.click()
    name = download.value.suggested_filename
    assert name.endswith(f"speedup-against-processors.{kind.lower()}"), name
    return Path(download.value.path()).read_bytes()


def saving(page: Page) -> None:
    plots = page.locator("figure svg")
    assert page.locator("figure button").count() == 2 * plots.count(), "a plot cannot be saved"
    svg = ElementTree.fromstring(saved(page, "SVG"))
    texts = [text.text for text in svg.iter(f"{SVG}text")]
    assert texts and texts == plots.last.locator("text").all_text_contents(), texts
    png = saved(page, "PNG")
    assert png[1:4] == b"PNG" and struct.unpack(">II", png[16:24]) == (1800, 1150), png[:24]
    inked = page.evaluate(INKED, b64encode(png).decode())
    assert 0.005 < inked < 0.3, f"{inked:.1%} of the PNG is inked"


def narrow_window(page: Page) -> None:
    page.evaluate("document.querySelectorAll('details').forEach((table) => (table.open = true))")
    for width in [500, 360]:
        page.set_viewport_size({"width": width, "height": 800})
        cut = page.evaluate(CUT_OFF)
        assert not cut, f"at {width} px {len(cut)} plots are cut off or shrunk, such as {cut[0]}"
        needed = page.evaluate("document.documentElement.scrollWidth")
        assert needed <= width, f"at {width} px the page is {needed} px wide"
