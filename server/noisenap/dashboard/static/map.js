// The fleet's map, in Web Mercator. Without tiles it has a grid of degrees, a scale and the sensors' names.
const TILE_PX = 256;
const MOST_ZOOM = 19;
const EQUATOR_M = 40_075_017;
const SHAPES = {
  above: "M0-11 10.5 7H-10.5Z",
  below: "M0 11 10.5-7H-10.5Z",
  undetermined: "M0-10 10 0 0 10-10 0Z",
  null: "M-7 0a7 7 0 1 0 14 0 7 7 0 1 0-14 0",
};
const map = document.getElementById("map");
const [svg, tileLayer, scale] = ["svg", ".map-tiles", ".map-scale"].map((part) => map.querySelector(part));
const radians = (degrees) => (degrees * Math.PI) / 180;
const worldX = (longitude) => (longitude + 180) / 360;
const worldY = (latitude) => 0.5 - Math.asinh(Math.tan(radians(Math.max(-85, Math.min(85, latitude))))) / (2 * Math.PI);
const latitudeAt = (y) => (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI;
const view = { x: 0.5, y: 0.5, zoom: 1 };
const worldPx = () => TILE_PX * 2 ** view.zoom;
let markers = [], tiles = new Map(), frame;

function element(name, attributes, ...children) {
  const made = document.createElementNS(svg.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

/** The largest 1, 2 or 5 times a power of ten that is not above the value. */
function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [5, 2, 1].find((factor) => factor * power <= value * 1.000001);
}

function load() {
  const found = JSON.parse(document.getElementById("markers").textContent);
  const isSame = found.map(({ id }) => id).sort().join() === markers.map(({ id }) => id).sort().join();
  // The worst are drawn last, and so on top.
  const rank = ({ verdict }) => [null, "below", "undetermined", "above"].indexOf(verdict);
  markers = found.map((one) => ({ ...one, x: worldX(one.longitude), y: worldY(one.latitude) })).sort((a, b) => rank(a) - rank(b));
  isSame ? draw() : fit();
}

function fit() {
  if (markers.length) {
    const [xs, ys] = ["x", "y"].map((axis) => markers.map((one) => one[axis]));
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const room = Math.min((map.clientWidth - 110) / (right - left), (map.clientHeight - 80) / (bottom - top));
    Object.assign(view, { x: (left + right) / 2, y: (top + bottom) / 2, zoom: Math.max(0, Math.min(17, Math.log2(room / TILE_PX))) });
  }
  draw();
}

function draw() {
  const [width, height, size] = [map.clientWidth, map.clientHeight, worldPx()];
  const [left, top] = [view.x * size - width / 2, view.y * size - height / 2];
  if (map.dataset.tiles) drawTiles(left, top, width, height);
  const seen = markers
    .map((one) => ({ ...one, x: one.x * size - left, y: one.y * size - top }))
    .filter(({ x, y }) => x > -12 && y > -12 && x < width + 12 && y < height + 12);
  svg.replaceChildren(...(map.dataset.tiles ? [] : grid(left, top, width, height)), ...seen.map((one) => marker(one, seen, width)));
  const metresAPixel = (EQUATOR_M * Math.cos(radians(latitudeAt(view.y)))) / size;
  const metres = roundDown(120 * metresAPixel);
  scale.style.width = `${metres / metresAPixel}px`;
  scale.textContent = metres < 1000 ? `${metres} m` : `${metres / 1000} km`;
}

function marker(one, seen, width) {
  const isCrowded = seen.length > 120;
  const level = one.lden === null ? "" : `${one.estimated ? "≈ " : ""}${one.lden.toFixed(1)}`;
  const trouble = ["overdue", "faulty"].includes(one.state);
  const title = [one.name, level && `Lden ${level} dB(A)`, one.verdict, one.state].filter(Boolean).join(", ");
  const link = element(
    "a",
    { href: `/sensors/${one.id}`, tabindex: -1, class: `marker ${one.verdict ?? ""} ${one.estimated ? "estimated" : ""}`, transform: `translate(${one.x} ${one.y}) scale(${isCrowded ? 0.55 : 1})` },
    element("title", {}, title),
    element("path", { d: SHAPES[one.verdict] }),
  );
  if (trouble) link.append(element("text", { class: "trouble", x: -14, y: -4 }, "!"));
  const side = one.x > width - 190 ? -1 : 1;
  const isInTheWay = (other) => other !== one && Math.abs(other.y - one.y) < 28 && (other.x - one.x) * side >= 0 && (other.x - one.x) * side < 170;
  if (!isCrowded && !seen.some(isInTheWay)) {
    const at = { x: 15 * side, "text-anchor": side > 0 ? "start" : "end" };
    link.append(element("text", { ...at, y: level ? -2 : 4 }, one.name.replace(/(?<=^.{32}).+/u, "…")), element("text", { ...at, y: 12, class: "level" }, level));
  }
  return link;
}

function grid(left, top, width, height) {
  const size = worldPx();
  const step = roundDown(Math.min((220 * 360) / size, 50));
  const label = (degrees, sides) => `${Math.abs(degrees).toFixed(Math.max(0, -Math.floor(Math.log10(step))))}°${sides[+(degrees < 0)]}`;
  const marks = [];
  for (let n = Math.ceil(((left / size) * 360 - 180) / step), x; (x = worldX(n * step) * size - left) < width; n++) {
    marks.push(element("path", { class: "degree", d: `M${x} 0V${height}` }), element("text", { class: "degree", x: x + 4, y: 13 }, label(n * step, "EW")));
  }
  for (let n = Math.floor(latitudeAt(top / size) / step); n * step > Math.max(-85, latitudeAt((top + height) / size)); n--) {
    const y = worldY(n * step) * size - top;
    marks.push(element("path", { class: "degree", d: `M0 ${y}H${width}` }));
    if (y > 30 && y < height - 30) marks.push(element("text", { class: "degree", x: 4, y: y - 4 }, label(n * step, "NS")));
  }
  return marks;
}

function drawTiles(left, top, width, height) {
  const z = Math.round(view.zoom);
  const px = worldPx() / 2 ** z;
  const wanted = new Map();
  for (let x = Math.max(0, Math.floor(left / px)); x < 2 ** z && x * px < left + width; x++) {
    for (let y = Math.max(0, Math.floor(top / px)); y < 2 ** z && y * px < top + height; y++) {
      const src = map.dataset.tiles.replace(/{([zxy])}/g, (_, part) => ({ z, x, y })[part]);
      const tile = tiles.get(src) ?? Object.assign(new Image(), { src, alt: "" });
      tile.style.cssText = `left: ${x * px - left}px; top: ${y * px - top}px; width: ${px + 0.5}px`;
      wanted.set(src, tile);
    }
  }
  tileLayer.replaceChildren(...(tiles = wanted).values());
}

function move(rightPx, downPx, zoomBy = 0, around = [0, 0]) {
  const before = worldPx();
  view.zoom = Math.max(0, Math.min(MOST_ZOOM, view.zoom + zoomBy));
  const shift = 1 / before - 1 / worldPx();
  view.x = Math.max(0, Math.min(1, view.x + rightPx / before + around[0] * shift));
  view.y = Math.max(0, Math.min(1, view.y + downPx / before + around[1] * shift));
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

function fromMiddle({ clientX, clientY }) {
  const { left, top, width, height } = map.getBoundingClientRect();
  return [clientX - left - width / 2, clientY - top - height / 2];
}

map.addEventListener("click", ({ target: { dataset: { zoom } } }) => {
  if (zoom) zoom === "0" ? fit() : move(0, 0, Number(zoom));
});
svg.addEventListener("dblclick", (event) => move(0, 0, 1, fromMiddle(event)));
svg.addEventListener("pointerdown", (event) => event.target.closest("a") || svg.setPointerCapture(event.pointerId));
svg.addEventListener("pointermove", (event) => svg.hasPointerCapture(event.pointerId) && move(-event.movementX, -event.movementY));
map.addEventListener("wheel", (event) => {
  // Until the map has been clicked, the wheel scrolls the page past it.
  if (!event.ctrlKey && !map.contains(document.activeElement)) return;
  event.preventDefault();
  move(0, 0, -Math.sign(event.deltaY) / 3, fromMiddle(event));
});
map.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60], "+": [0, 0, 1], "-": [0, 0, -1] }[event.key];
  if (!by) return;
  event.preventDefault();
  move(...by);
});
addEventListener("resize", draw);
document.addEventListener("refreshed", load);
load();
