// Talking to the server: the REST API for changes, and the page itself for what they changed.

/** The decoded answer. A refusal is thrown with the server's own message and the field at fault. */
export async function api(method, path, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await reach(`/api/v1${path}`, {
    method,
    body: isJson ? JSON.stringify(body) : body,
    headers: { "Content-Type": isJson ? "application/json" : "application/octet-stream" },
  });
  if (response.status === 401) location.reload();
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw Object.assign(new Error(answer?.detail ?? `the server answered ${response.status}`), { field: answer?.field });
}

/** A GET of one of the dashboard's own URLs. */
async function read(url) {
  const response = await reach(url);
  if (response.redirected) location.reload();
  if (response.ok) return response;
  const problem = parse(await response.text()).getElementById("problem");
  throw new Error(problem?.textContent ?? `the server answered ${response.status}`);
}

const newestAsk = new Map();

/** Replace parts of this page, by default all live ones, with those of the page at `url`. */
export async function refresh(url = location.href, ids = [...document.querySelectorAll("[data-live]")].map((part) => part.id)) {
  const ask = Symbol();
  for (const id of ids) newestAsk.set(id, ask);
  const fresh = parse(await (await read(url)).text());
  const focused = document.activeElement.id;
  for (const id of ids.filter((id) => newestAsk.get(id) === ask)) {
    const [old, part] = [document, fresh].map((page) => page.getElementById(id));
    if (old && part && !old.isEqualNode(part)) old.replaceWith(part);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("refreshed"));
}

/** Run `work` with the form marked as busy, and show why it failed if it does. */
export async function attempt(form, work) {
  if (form.ariaBusy) return;
  const place = form.querySelector(".error");
  place?.replaceChildren();
  form.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    if (place) place.textContent = sentence(error.message);
    else complain(error);
    form.elements[error.field]?.focus();
  } finally {
    form.ariaBusy = null;
  }
}

let toastTimer;

export function toast(text, isError = false) {
  const place = document.getElementById("toast");
  place.textContent = text;
  place.classList.toggle("failed", isError);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => place.replaceChildren(), isError ? 12_000 : 4000);
}

export const complain = (error) => toast(sentence(error.message), true);

/** Show a hidden box with the values of its fields. */
export function reveal(box, values) {
  for (const place of box.querySelectorAll("[data-field]")) place.textContent = values[place.dataset.field].toLocaleString("en");
  box.hidden = false;
  box.focus();
}

const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");
const reach = (url, options) => fetch(url, options).catch(() => Promise.reject(new Error("the server cannot be reached")));
