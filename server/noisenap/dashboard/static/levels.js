// Zooming the chart of levels. The server draws each view, at the finest step that it can show.
import { complain, refresh } from "./server.js";

const SHORTEST_S = 20 * 60;
const card = document.getElementById("zoomable");
const selection = document.getElementById("selection");
const plot = () => card.querySelector(".chart > svg");
const shown = () => ["start", "end"].map((edge) => Number(document.getElementById("levels").dataset[edge]));
const bounds = shown();
let dragFrom = null;

const draw = (from, to) => refresh(`${card.dataset.url}?${new URLSearchParams({ from, to })}`, ["levels"]).catch(complain);

/** Between two shares of the present view, kept within the page's span. */
function zoom(left, right) {
  const [start, end] = shown();
  const length = Math.round(Math.min(Math.max((right - left) * (end - start), SHORTEST_S), bounds[1] - bounds[0]));
  const middle = start + ((left + right) / 2) * (end - start);
  const from = Math.round(Math.max(bounds[0], Math.min(middle - length / 2, bounds[1] - length)));
  draw(from, from + length);
}

/** What has been dragged over, as shares of the plot, which is also marked. */
function dragged({ clientX }) {
  const [box, frame] = [plot(), card].map((part) => part.getBoundingClientRect());
  const [left, right] = [dragFrom, clientX].map((x) => Math.max(box.left, Math.min(x, box.right))).sort((a, b) => a - b);
  selection.hidden = right - left < 6;
  selection.style.cssText = `left: ${left - frame.left}px; top: ${box.top - frame.top}px; width: ${right - left}px; height: ${box.height}px`;
  return [left, right].map((x) => (x - box.left) / box.width);
}

card.addEventListener("pointerdown", (event) => {
  if (!event.button && plot().contains(event.target)) dragFrom = event.clientX;
});
addEventListener("pointermove", (event) => dragFrom === null || dragged(event));
for (const ending of ["pointerup", "pointercancel"]) {
  addEventListener(ending, (event) => {
    if (dragFrom !== null && ending === "pointerup" && !selection.hidden) zoom(...dragged(event));
    dragFrom = null;
    selection.hidden = true;
  });
}
card.addEventListener("dblclick", (event) => plot().contains(event.target) && draw(...bounds));
document.getElementById("zoom").addEventListener("click", ({ target: { dataset } }) => {
  if ("reset" in dataset) draw(...bounds);
  else if (dataset.view) zoom(...dataset.view.split(" ").map(Number));
});
document.addEventListener("day-chosen", ({ detail }) => {
  card.scrollIntoView({ block: "nearest" });
  draw(...detail.map((midnight) => new Date(midnight).toISOString().slice(0, 10)));
});
