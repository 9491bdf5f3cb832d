// Shows a cell's numbers to the pointer, a finger and the keyboard. Without this script the
// browser shows them as ordinary tooltips, on the first plot that has the cell.
{
  const REACH_PIXELS = 16;
  const tip = document.getElementById("tip");
  let picked = null;
  let byKeyboard = false;

  function centre(element) {
    const box = element.getBoundingClientRect();
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  }

  function least(elements, measure) {
    let [best, lowest] = [null, Infinity];
    for (const element of elements) {
      const value = measure(element);
      if (value < lowest) [best, lowest] = [element, value];
    }
    return best;
  }

  // Without a pointer, the tip stands by the element.
  function pick(element, pointer) {
    picked?.classList.remove("picked");
    picked = element?.dataset?.tip ? element : null;
    byKeyboard = Boolean(picked) && !pointer;
    tip.hidden = !picked;
    if (!picked) return;
    picked.classList.add("picked");
    if (tip.textContent !== picked.dataset.tip) tip.textContent = picked.dataset.tip;
    const { x, y } = pointer ?? centre(picked);
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    const above = y - tip.offsetHeight - 14;
    tip.style.left = `${Math.max(8, Math.min(x + 12, room))}px`;
    tip.style.top = `${above < 0 ? y + 18 : above}px`;
  }

  // Markers overlap, so the element under the pointer is merely the last one drawn.
  function nearestMarker(svg, { x, y }) {
    const toScreen = svg.getScreenCTM();
    const at = new DOMPoint(x, y).matrixTransform(toScreen.inverse());
    const away = ({ cx, cy }) => Math.hypot(cx.baseVal.value - at.x, cy.baseVal.value - at.y);
    const marker = least(svg.querySelectorAll(".tips circle"), away);
    return marker && away(marker) * toScreen.a <= REACH_PIXELS ? marker : null;
  }

  function point(event) {
    const svg = event.target.closest?.("svg");
    pick((svg && nearestMarker(svg, event)) ?? event.target, event);
  }

  // The nearest in x on another line or row.
  function across(from, group) {
    const { x } = centre(from);
    return least(group?.children ?? [], (other) => Math.abs(centre(other).x - x));
  }

  function step(event, all) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") return pick(null);
    const at = all.indexOf(picked);
    const move = {
      ArrowRight: () => all[at + 1],
      ArrowLeft: () => all[at - 1],
      ArrowUp: () => across(picked, picked.parentNode.nextElementSibling),
      ArrowDown: () => across(picked, picked.parentNode.previousElementSibling),
      Home: () => picked.parentNode.firstElementChild,
      End: () => picked.parentNode.lastElementChild,
    }[event.key];
    if (!move) return;
    event.preventDefault();
    pick(at < 0 ? all[0] : (move() ?? picked));
  }

  for (const section of document.querySelectorAll("section")) {
    const titles = section.querySelectorAll(".tips title");
    for (const title of titles) {
      title.parentNode.dataset.tip = title.textContent;
      title.remove();
    }
    for (const repeat of section.querySelectorAll("[data-as]")) {
      repeat.dataset.tip = titles[repeat.dataset.as].textContent;
    }
  }
  for (const plot of document.querySelectorAll(".plot")) {
    const all = [...plot.querySelectorAll("[data-tip]")];
    if (!all.length) continue;
    plot.tabIndex = 0;
    // A screen reader passes the arrow keys on only to this role.
    plot.setAttribute("role", "application");
    plot.setAttribute("aria-label", plot.firstElementChild.getAttribute("aria-label"));
    plot.addEventListener("focus", () => plot.matches(":focus-visible") && pick(all[0]));
    plot.addEventListener("blur", () => byKeyboard && pick(null));
    plot.addEventListener("keydown", (event) => step(event, all));
  }
  addEventListener("pointermove", point);
  addEventListener("pointerdown", point);
  addEventListener("scroll", () => pick(byKeyboard ? picked : null), true);
}
