// Importing a file: always a dry run first.
import { api, attempt, reveal } from "./server.js";

const form = document.getElementById("import-form");
const box = document.getElementById("import-result");
const wallTime = (iso) => iso.slice(0, 16).replace("T", " ");

async function send(store) {
  const { target, file, ...options } = Object.fromEntries(new FormData(form));
  const given = Object.entries({ ...options, name: file.name, dry_run: String(!store) }).filter(([, value]) => value);
  const found = await api("POST", `/sensors/${target}/import?${new URLSearchParams(given)}`, file);
  const link = box.querySelector("a");
  box.querySelector("h3").textContent = store ? "Imported" : "Preview: nothing is stored yet";
  box.querySelector("ul").replaceChildren(...found.notes.map((note) => Object.assign(document.createElement("li"), { textContent: note })));
  form.elements.store.hidden = store;
  link.hidden = !store;
  link.href = `/sensors/${target}?last=${wallDate(found.end)}`;
  reveal(box, { ...found, start: wallTime(found.start), end: wallTime(found.end) });
}

/** The local date of the last minute before this time. */
const wallDate = (iso) => new Date(Date.parse(`${iso.slice(0, 16)}Z`) - 60_000).toISOString().slice(0, 10);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(form, () => send(event.submitter === form.elements.store));
});
// A preview says nothing of another file or other options.
form.addEventListener("input", () => (box.hidden = true));
