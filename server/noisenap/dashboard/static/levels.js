// The zoomable chart of levels. Wall time is carried as if it were UTC, and no text of a user's reaches plotly.
import { complain, read } from "./server.js";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const SHORTEST_MS = 20 * 60_000;
const chart = document.getElementById("levels");
const { fine: whole, days } = JSON.parse(document.getElementById("traces").textContent);
const bounds = [0, -1].map((end) => (whole ?? days).edges.at(end) * 1000);
const style = getComputedStyle(chart);
const colour = (name) => style.getPropertyValue(`--${name}`);
const stamp = (ms) => new Date(ms).toISOString().slice(0, 19);
let view = bounds;

/** Each step as a flat line, with a break wherever `valueAt` has none and where the clocks go back. */
function steps(trace, valueAt) {
  const x = [], y = [];
  trace.basis.forEach((_, at) => {
    const [start, next] = [trace.edges[at], trace.edges[at + 1]];
    const end = next > start ? Math.min(next, start + trace.step_s) : start + trace.step_s;
    const value = valueAt(at) ?? null;
    if (value !== null) x.push(stamp(start * 1000), stamp(end * 1000)), y.push(value, value);
    if ((value === null || end !== next) && y.at(-1) !== null && y.length) x.push(x.at(-1)), y.push(null);
  });
  return { x, y, mode: "lines", hoverinfo: "skip" };
}

/** The background of every run of steps with that basis. */
function shade(trace, basis, look) {
  const x = [], y = [];
  trace.basis.forEach((found, at) => {
    if (found !== basis) return;
    const [start, end] = [at, at + 1].map((edge) => stamp(trace.edges[edge] * 1000));
    if (trace.basis[at - 1] !== basis) x.push(start, start), y.push(0, 1);
    if (trace.basis[at + 1] !== basis) x.push(end, end), y.push(1, 0);
  });
  return { name: basis, x, y, mode: "none", fill: "toself", hoverinfo: "skip", ...look };
}

function describe(trace, at) {
  const when = new Date(trace.edges[at] * 1000).toUTCString().slice(0, trace === days ? 16 : 22);
  const basis = trace.basis[at];
  if (trace.leq[at] === null) return `${when}<br>${basis}`;
  const interval = basis === "estimated" ? ` (${trace.low[at].toFixed(1)} to ${trace.high[at].toFixed(1)})` : "";
  const peak = trace.lmax?.[at] ? `, Lmax ${trace.lmax[at].toFixed(1)}` : "";
  return `${when}<br>${trace.leq[at].toFixed(1)} dB(A) ${basis}${interval}${peak}<br>${Math.round(trace.coverage[at] * 100)}% of the step measured`;
}

/** Each estimated day in view: a band behind finer levels, or else a hollow dot on a bar. */
function estimates(asBands) {
  const shown = days.low.flatMap((low, at) => (low && days.edges[at + 1] * 1000 > view[0] && days.edges[at] * 1000 < view[1] ? [at] : []));
  const line = { color: colour("estimated-mark"), width: 1.4 };
  const across = (shares) => shown.flatMap((at) => shares.map((share) => stamp((days.edges[at] + share * days.step_s) * 1000)));
  const up = (...names) => shown.flatMap((at) => names.map((name) => days[name]?.[at] ?? null));
  const marks = asBands
    ? [
        { x: across([0, 1, 1, 0, 0]), y: up("low", "low", "high", "high", null), mode: "none", fill: "toself", fillcolor: `${line.color}38` },
        { name: "estimated", x: across([0, 1, 1]), y: up("leq", "leq", null), mode: "lines", line },
      ]
    : [
        { x: across([0.5, 0.5, 0.5]), y: up("low", "high", null), mode: "lines", line },
        { name: "estimated", x: across([0.5]), y: up("leq"), mode: "markers", marker: { color: "#fff", size: 5, line } },
      ];
  return marks.map((one) => ({ ...one, hoverinfo: "skip" }));
}

function draw(trace) {
  const isDaily = trace === days;
  const middles = trace.basis.map((_, at) => stamp((trace.edges[at] + trace.step_s / 2) * 1000));
  const measured = trace.leq.map((value, at) => (trace.basis[at] === "measured" ? value : null));
  const alone = measured.flatMap((value, at) => (value && (isDaily || !(measured[at - 1] || measured[at + 1])) ? [at] : []));
  const estimated = estimates(!isDaily);
  const known = [...measured, ...estimated[0].y].filter(Boolean);
  const range = known.length ? [Math.min(...known) - 2, Math.max(...known) + 2] : [40, 70];
  const levels = [
    ...estimated,
    { name: "measured", ...steps(trace, (at) => (isDaily ? null : measured[at])), line: { color: colour("measured"), width: 1.4 } },
    { x: alone.map((at) => middles[at]), y: alone.map((at) => measured[at]), mode: "markers", marker: { color: colour("measured"), size: 4.5 }, hoverinfo: "skip" },
    { x: middles, y: trace.leq.map((value) => value ?? range[0]), text: middles.map((_, at) => describe(trace, at)), mode: "none", hoverinfo: "text" },
  ];
  const shades = [
    shade(trace, "asleep", { fillcolor: `${colour("asleep")}99` }),
    shade(trace, "missing", { fillpattern: { shape: "/", size: 6, solidity: 0.2, fgcolor: "#b4bcc6", fgopacity: 1, bgcolor: "#fff" } }),
  ];
  const axis = (text, more) => ({ title: { text, standoff: 8, font: { size: 11 } }, gridcolor: "#e9edf1", zeroline: false, ...more });
  const formats = [[null, DAY_MS - 1, "%H:%M<br>%-d %b %Y"], [DAY_MS, "M1", "%-d %b<br>%Y"], ["M1", null, "%b %Y"]];
  const layout = {
    font: { family: style.fontFamily, size: 11, color: colour("soft") },
    margin: { l: 48, r: 12, t: 8, b: 58 },
    showlegend: false,
    hovermode: "x",
    hoverlabel: { bgcolor: colour("ink"), font: { color: "#fff" }, align: "left" },
    // On a touch screen, a drag has to scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    xaxis: axis("Local time", {
      type: "date", range: view.map(stamp), showgrid: false, ticks: "outside", tickcolor: "#aab3be", tickangle: 0, hoverformat: " ",
      tickformatstops: formats.map(([from, to, value]) => ({ dtickrange: [from, to], value })),
    }),
    yaxis: { range: [0, 1], visible: false, fixedrange: true },
    yaxis2: axis("Leq, dB(A)", { range, overlaying: "y", tickmode: "auto", ticklabelstandoff: 6, fixedrange: true }),
  };
  document.getElementById("step").textContent = `Leq of each ${{ 60: "minute", 3600: "hour", 86400: "day" }[trace.step_s] ?? `${trace.step_s / 60} minutes`}`;
  const data = [...shades, ...levels.map((one) => ({ ...one, yaxis: "y2" }))].filter((one) => one.x.length);
  return Plotly.react(chart, data, layout, { displayModeBar: false, responsive: true, doubleClick: false, showTips: false });
}

async function show([from, to]) {
  const length = Math.min(Math.max(to - from, SHORTEST_MS), bounds[1] - bounds[0]);
  const start = Math.max(bounds[0], Math.min((from + to - length) / 2, bounds[1] - length));
  const asked = (view = [start, start + length]);
  // Whole hours, so that no step at either end is cut short.
  const span = new URLSearchParams({ from: stamp(Math.floor(start / HOUR_MS) * HOUR_MS), to: stamp(Math.ceil(asked[1] / HOUR_MS) * HOUR_MS) });
  const trace = length === bounds[1] - bounds[0] ? whole : await (await read(`${chart.dataset.url}?${span}`)).json();
  if (asked === view) await draw(trace ?? days);
}

await draw(whole ?? days);
chart.dataset.drawn = performance.now();
chart.on("plotly_relayout", (change) => {
  const ends = [0, 1].map((end) => change[`xaxis.range[${end}]`]);
  if (ends.some(Boolean)) show(chart.layout.xaxis.range.map((text) => Date.parse(`${text.replace(" ", "T")}${text.length > 10 ? "Z" : ""}`))).catch(complain);
});
chart.on("plotly_doubleclick", () => show(bounds));
document.getElementById("zoom").addEventListener("click", ({ target: { dataset: { shift = 0, scale } } }) => {
  const length = view[1] - view[0];
  const [middle, half] = [view[0] + length * (0.5 + Number(shift)), (length * (scale ?? 1)) / 2];
  show(shift || scale ? [middle - half, middle + half] : bounds).catch(complain);
});
document.addEventListener("day-chosen", ({ detail }) => {
  chart.scrollIntoView({ behavior: "smooth", block: "center" });
  show(detail).catch(complain);
});
