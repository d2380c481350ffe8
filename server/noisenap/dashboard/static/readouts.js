// What lies under the pointer in a chart.
const DAY_MS = 86_400_000;
const tip = document.body.appendChild(Object.assign(document.createElement("div"), { id: "tip", hidden: true }));
const heat = document.getElementById("heat");
const cells = heat && JSON.parse(heat.querySelector("script").textContent);

/** Wall time is carried as if it were UTC, so the browser's own zone never comes into it. */
function cellAt({ target, clientX, clientY }) {
  const plot = target.closest(".heat > svg")?.getBoundingClientRect();
  if (!plot) return null;
  const day = Math.floor(((clientX - plot.left) / plot.width) * cells.length);
  const block = Math.floor(((clientY - plot.top) / plot.height) * cells[0].length);
  const value = cells[day]?.[block];
  const midnight = Date.parse(heat.dataset.first) + day * DAY_MS;
  return value === undefined ? null : { value, midnight, start: midnight + (block * DAY_MS) / cells[0].length };
}

function stepAt({ target, clientX }) {
  const plot = target.closest(".fine > svg")?.getBoundingClientRect();
  if (!plot) return null;
  const texts = JSON.parse(document.getElementById("readouts").textContent);
  return texts[Math.floor(((clientX - plot.left) / plot.width) * texts.length)];
}

function textAt(event) {
  const cell = cellAt(event);
  if (!cell) return event.target.closest(".day, .point, .block")?.querySelector("title").textContent ?? stepAt(event);
  const when = new Date(cell.start).toUTCString().slice(0, 22);
  return `${when}: ${typeof cell.value === "number" ? `${cell.value.toFixed(1)} dB(A), measured` : cell.value}`;
}

for (const kind of ["pointermove", "pointerdown"]) {
  document.addEventListener(kind, (event) => {
    tip.textContent = textAt(event) ?? "";
    tip.hidden = !tip.textContent;
    if (tip.hidden) return;
    const left = Math.max(4, Math.min(event.pageX - tip.offsetWidth / 2, document.body.clientWidth - tip.offsetWidth - 4));
    tip.style.translate = `${left}px ${event.pageY - tip.offsetHeight - 14}px`;
  });
}

heat?.addEventListener("click", (event) => {
  const cell = cellAt(event);
  if (cell) document.dispatchEvent(new CustomEvent("day-chosen", { detail: [cell.midnight, cell.midnight + DAY_MS] }));
});
