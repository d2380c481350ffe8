// Editing blocks, and asking for a plan.
import { api, attempt, complain, refresh } from "./server.js";

const editor = document.getElementById("blocks");
const boxes = [...editor.querySelectorAll("[type=checkbox]")];
const columns = [...editor.querySelectorAll("rect.block")];
let settling, stroke;

function edited() {
  columns.forEach((column, block) => column.classList.toggle("awake", boxes[block].checked));
  // Until the forecast is of these blocks, its button would push other ones.
  document.getElementById("forecast").inert = true;
  clearTimeout(settling);
  settling = setTimeout(() => {
    settling = null;
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(editor))}`);
    refresh(location.href, ["forecast", "trade-off"]).catch(complain);
  }, 200);
}

/** A drag sets every block from where it began as it set the first, however fast the mouse moves. */
function paint({ target }) {
  const block = Number(target.closest("[data-block]")?.dataset.block);
  if (!stroke || !boxes[block]) return;
  stroke.from ??= block;
  stroke.awake ??= !boxes[block].checked;
  for (const box of boxes.slice(Math.min(stroke.from, block), Math.max(stroke.from, block) + 1)) box.checked = stroke.awake;
  edited();
}

editor.addEventListener("change", edited);
editor.addEventListener("pointerdown", (event) => {
  if (event.pointerType !== "mouse" || event.button) return;
  event.preventDefault();
  stroke = {};
  paint(event);
});
editor.addEventListener("pointerover", paint);
editor.addEventListener("click", (event) => {
  // A mouse has switched the block already, as its button went down.
  if (stroke) event.preventDefault();
  else if (event.target.matches("rect.block")) boxes[event.target.dataset.block].click();
});
addEventListener("pointerup", () => setTimeout(() => (stroke = null)));
editor.addEventListener("keydown", (event) => {
  const at = boxes.indexOf(event.target);
  const to = boxes.at({ ArrowLeft: at - 1, ArrowRight: (at + 1) % boxes.length, Home: 0, End: -1 }[event.key] ?? Infinity);
  if (!to) return;
  event.preventDefault();
  for (const box of boxes) box.tabIndex = box === to ? 0 : -1;
  to.focus();
});
document.addEventListener("refreshed", () => {
  if (settling) document.getElementById("forecast").inert = true;
});

const order = document.getElementById("plan");
order?.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(order, async () => {
    const { aim, amount } = order.elements;
    let job = await api("POST", `${order.dataset.path}/plans`, { [aim.value]: amount.valueAsNumber, push: false });
    while (job.state === "queued" || job.state === "running") {
      await new Promise((wake) => setTimeout(wake, 300));
      job = await api("GET", `/jobs/${job.id}`);
    }
    if (job.state === "failed") throw new Error(job.error);
    location.assign(`?plan=${job.plan_id}`);
  });
});
