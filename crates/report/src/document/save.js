// Gives each plot buttons that save it, since a mailed page has no plots/ beside it.
{
  // The same size as the PNGs in plots/.
  const PNG_ZOOM = 2.5;

  function source(svg) {
    const copy = svg.cloneNode(true);
    copy.querySelector(".tips").remove();
    return new XMLSerializer().serializeToString(copy);
  }

  async function asSvg(svg) {
    return new Blob([source(svg)], { type: "image/svg+xml" });
  }

  async function asPng(svg) {
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(source(svg))}`;
    await image.decode();
    const canvas = document.createElement("canvas");
    canvas.width = svg.getAttribute("width") * PNG_ZOOM;
    canvas.height = svg.getAttribute("height") * PNG_ZOOM;
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  function download(blob, name) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(blob);
    link.download = name;
    link.click();
    // The browser may first ask where to save it.
    setTimeout(() => URL.revokeObjectURL(link.href), 600_000);
  }

  for (const plot of document.querySelectorAll(".plot")) {
    const svg = plot.firstElementChild;
    const title = svg.getAttribute("aria-label");
    const stem = title.match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "plot";
    const caption = document.createElement("figcaption");
    const hint = caption.appendChild(document.createElement("span"));
    hint.textContent = "← → step along a line, ↑ ↓ change line";
    for (const [format, make] of [["SVG", asSvg], ["PNG", asPng]]) {
      const button = caption.appendChild(document.createElement("button"));
      button.textContent = `Save ${format}`;
      button.setAttribute("aria-label", `Save ${format}: ${title}`);
      button.onclick = async () => download(await make(svg), `${stem}.${format.toLowerCase()}`);
    }
    plot.after(caption);
  }
}
