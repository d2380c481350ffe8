// What every page does: forms that call the API, links that swap parts of the page, and parts that keep themselves fresh.
import { api, attempt, complain, refresh, reveal, toast } from "./server.js";

/** A form's fields as JSON. `a.b` nests, and an empty field is left out unless `data-blank` says what it means. */
function bodyOf(form) {
  if (form.dataset.body) return JSON.parse(form.dataset.body);
  const body = {};
  for (const field of form.querySelectorAll("[name]:enabled")) {
    const text = field.value.trim();
    let value = field.type === "number" ? Number(text) : text;
    if ("list" in field.dataset) value = text.split(",").map((item) => item.trim()).filter(Boolean);
    else if (!text && field.dataset.blank) value = JSON.parse(field.dataset.blank);
    else if (!text) continue;
    const [name, inner] = field.name.split(".");
    body[name] = inner ? { ...body[name], [inner]: value } : value;
  }
  return body;
}

async function send(form) {
  const [method, path] = form.dataset.api.split(" ");
  const { addsTo } = form.dataset;
  let body = method === "DELETE" ? undefined : bodyOf(form);
  // The API takes a list whole, so the new entry joins those that it has now.
  if (addsTo) body = { [addsTo]: [...(await api("GET", path))[addsTo], body] };
  const answer = await api(method, path, body);
  if (form.dataset.then) return location.assign(form.dataset.then.replace("{id}", answer?.id));
  if (method === "POST" || addsTo) form.reset();
  showFieldsOfKind();
  if (form.dataset.shows) reveal(document.getElementById(form.dataset.shows), answer);
  await refresh();
  toast(form.dataset.done);
}

function swap(url) {
  history.replaceState(null, "", url);
  refresh().catch(complain);
}

const urlOf = (form) => `?${new URLSearchParams(new FormData(form))}`;

function showFieldsOfKind() {
  for (const field of document.querySelectorAll("[data-kinds]")) {
    field.disabled = field.closest("label").hidden = !field.dataset.kinds.split(" ").includes(field.form.elements.kind.value);
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-api], [data-swap]")) return;
  event.preventDefault();
  if (!form.dataset.api) swap(urlOf(form));
  else if (!form.dataset.confirm || confirm(form.dataset.confirm)) attempt(form, () => send(form));
});

let typing;
document.addEventListener("input", ({ target }) => {
  showFieldsOfKind();
  if (!target.form?.matches("[data-swap]")) return;
  clearTimeout(typing);
  typing = setTimeout(() => swap(urlOf(target.form)), 200);
});

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-swap]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    swap(link.href);
  }
  const copied = document.getElementById(event.target.dataset?.copy);
  if (copied) {
    getSelection().selectAllChildren(copied);
    // Browsers offer the clipboard only over HTTPS and on localhost.
    await navigator.clipboard?.writeText(copied.textContent);
    toast(navigator.clipboard ? "Copied." : "Selected; now copy it.");
  }
});

let polling;
function poll() {
  clearTimeout(polling);
  const asked = document.querySelector("[data-poll]")?.dataset;
  if (!asked) return;
  polling = setTimeout(async () => {
    if (!document.hidden) await refresh(asked.pollUrl, asked.pollParts?.split(" ")).catch(complain);
    poll();
  }, asked.poll * 1000);
}
document.addEventListener("refreshed", poll);
poll();

showFieldsOfKind();
const zone = document.querySelector("#new-sensor [name=timezone]");
if (zone) zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
