// Finding and zooming in the graph's picture. `liteconv inspect --html` embeds this file as it is,
// so its types are in comments.

/**
 * Brings the graph under `root` to life.
 * @param {Element} root
 * @returns {void}
 */
export function activate(root) {
  const canvas = root.querySelector(".canvas");
  const picture = root.querySelector("svg");
  const search = root.querySelector("input");
  const details = root.querySelector(".details");
  if (!canvas || !picture || !search || !details) return;
  const boxes = [...picture.querySelectorAll(".box")];
  const { width, height } = picture.viewBox.baseVal;
  let scale = 1;
  /** @type {Element | undefined} */
  let chosen;

  /** @type {(box: Element) => string} */
  const textOf = (box) => box.querySelector("title")?.textContent ?? "";

  /** @type {(box: Element, share: number) => void} */
  const scrollTo = (box, share) => {
    const [inner, outer] = [box.getBoundingClientRect(), canvas.getBoundingClientRect()];
    canvas.scrollLeft += inner.x - outer.x - (canvas.clientWidth - inner.width) / 2;
    canvas.scrollTop += inner.y - outer.y - canvas.clientHeight * share;
  };

  /** @type {(box: Element | undefined, text: string) => void} */
  const choose = (box, text) => {
    chosen?.classList.remove("chosen");
    box?.classList.add("chosen");
    chosen = box;
    details.textContent = text;
  };

  /** @type {(step: number) => void} */
  const find = (step) => {
    const wanted = search.value.trim().toLowerCase();
    // The first line has the op, the name and the type.
    const found = boxes.filter((box) => textOf(box).split("\n")[0]?.toLowerCase().includes(wanted));
    const last = chosen && step !== 0 ? found.indexOf(chosen) : -1;
    const index = last < 0 ? 0 : (last + step + found.length) % found.length;
    const box = found[index];
    choose(box, box ? `${index + 1} of ${found.length}: ${textOf(box)}` : "Nothing matches.");
    if (box) scrollTo(box, 0.4);
  };

  /** @type {(factor: number) => void} */
  const zoom = (factor) => {
    const before = scale;
    scale = Math.min(Math.max(scale * factor, 0.05), 2);
    /** @type {(start: number, extent: number) => number} */
    const aboutMiddle = (start, extent) => ((start + extent / 2) * scale) / before - extent / 2;
    const left = aboutMiddle(canvas.scrollLeft, canvas.clientWidth);
    const top = canvas.scrollTop === 0 ? 0 : aboutMiddle(canvas.scrollTop, canvas.clientHeight);
    picture.setAttribute("width", String(width * scale));
    picture.setAttribute("height", String(height * scale));
    canvas.scrollTo(left, top);
  };

  search.addEventListener("input", () => {
    find(0);
  });
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") find(event.shiftKey ? -1 : 1);
  });
  for (const button of root.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      zoom(Number(button.dataset["zoom"]));
    });
  }
  picture.addEventListener("click", ({ target }) => {
    const box = target instanceof Element ? target.closest(".box") : null;
    if (box) choose(box, textOf(box));
  });
  details.textContent =
    "Click a box for its operands. In the search, Enter goes to the next match.";
  if (boxes[0]) scrollTo(boxes[0], 0.4);
}
