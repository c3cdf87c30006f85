// The server makes the pages. This saves decisions, refreshes a page in place, and answers the keyboard.

const TOAST_MS = 7000, POLL_MS = 400, TYPING_MS = 120;
const one = (selector, within = document) => within.querySelector(selector);
const pause = (ms) => new Promise((done) => setTimeout(done, ms));

async function call(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Is kgweld serve still running?");
  });
  const text = await response.text();
  const answer = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : { error: text };
  if (!response.ok) throw Object.assign(new Error(answer.error), { chain: answer.chain });
  return answer;
}

async function fetchPage(address) {
  const response = await fetch(address, { headers: { Accept: "text/html" } });
  return [new DOMParser().parseFromString(await response.text(), "text/html"), response.url];
}

// Keeps what the user had opened, typed and focused.
async function refresh(address = location.href) {
  const [page, arrived] = await fetchPage(address);
  const fresh = one("#page", page), old = one("#page");
  const twins = (selector) => {
    const [before, after] = [old, fresh].map((part) => [...part.querySelectorAll(selector)]);
    return before.length === after.length ? before.map((element, place) => [element, after[place]]) : [];
  };
  for (const [before, after] of twins("details")) after.open = before.open;
  for (const [before, after] of twins("textarea, input[type=search]")) after.value = before.value;
  const focused = twins("button, textarea, input").find(([before]) => before === document.activeElement);
  for (const eager of fresh.querySelectorAll("[autofocus]")) eager.autofocus = false;
  old.replaceWith(fresh);
  focused?.[1].focus({ preventScroll: true });
  history.replaceState(null, "", arrived);
  if (one(".asking")) scrollTo(0, 0);
  watch();
}

// A pair must not change by itself, just as its reader presses a key.
async function refreshBar() {
  const [page] = await fetchPage(location.href);
  one(".applying")?.replaceWith(one(".applying", page) ?? "");
}

let toastTimer;
function toast(text, { undoable = false, failed = false } = {}) {
  const box = one("#toast");
  one("span", box).textContent = text;
  one("button", box).hidden = !undoable;
  box.classList.toggle("failed", failed);
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), failed ? 2 * TOAST_MS : TOAST_MS);
}

// One thing at a time: a key pressed before the next pair is on the screen must not answer for it.
async function busy(work) {
  if (document.body.hasAttribute("aria-busy")) return;
  document.body.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    toast(error.message, { failed: true });
  } finally {
    document.body.removeAttribute("aria-busy");
  }
}

// The numbers of this tab's decisions, for U. Another run may be served at this address later.
const SERVER = document.body.dataset.server;
const mine = {
  get: () => JSON.parse(sessionStorage.getItem(SERVER) ?? "[]"),
  set: (numbers) => sessionStorage.setItem(SERVER, JSON.stringify(numbers)),
};

async function decide(change) {
  let saved;
  try {
    saved = await call("POST", "/api/decisions", change);
  } catch (error) {
    if (!error.chain) throw error;
    return offerToUndo(change, error.chain);
  }
  const gone = new Set([...change.undo, ...saved.map((decision) => decision.number)]);
  mine.set([...mine.get().filter((number) => !gone.has(number)), ...saved.map((decision) => decision.number)]);
  await refresh();
  toast(saved.length ? `Saved: ${saved[0].text}` : "Undone.", { undoable: saved.length > 0 });
}

function offerToUndo(change, chain) {
  const make = (tag, textContent = "") => Object.assign(document.createElement(tag), { textContent });
  const rows = chain.map((decision) => {
    const row = make("li"), button = make("button", "Undo this");
    button.className = "small";
    button.dataset.decide = JSON.stringify({ ...change, undo: [...change.undo, decision.number] });
    row.append(make("div", decision.text), button);
    return row;
  });
  one("#clash ul").replaceChildren(...rows);
  one("#clash").showModal();
}

async function undoLast() {
  const last = mine.get().at(-1);
  if (last === undefined) return toast("Nothing to undo here. The page Decisions has them all.");
  mine.set(mine.get().slice(0, -1));
  await decide({ undo: [last] });
}

let watching = false;
async function watch() {
  if (one("[data-again]")) setTimeout(refresh, POLL_MS);
  if (watching || !one("[data-working]")) return;
  watching = true;
  try {
    let progress;
    while ((progress = await call("GET", "/api/apply")).working || document.body.hasAttribute("aria-busy")) {
      if (one("[data-working]")) {
        one("[data-stage]").textContent = progress.stage;
        if (progress.share) one("[data-working] progress").value = progress.share;
      }
      await pause(POLL_MS);
    }
    await busy(one(".asking") ? refreshBar : refresh);
    if (!progress.error) toast(`Applied. ${progress.summary?.split("\n")[0] ?? ""}`);
  } catch (error) {
    toast(error.message, { failed: true });
  } finally {
    watching = false;
  }
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  const asks = button?.dataset ?? {};
  if ("decide" in asks) {
    button.closest("dialog")?.close();
    busy(() => decide(JSON.parse(asks.decide)));
  } else if ("undoLast" in asks) {
    busy(undoLast);
  } else if ("apply" in asks) {
    busy(() => call("POST", "/api/apply", {}).then(() => refresh()));
  } else if ("open" in asks) {
    document.getElementById(asks.open).showModal();
  } else if ("insert" in asks) {
    const editor = one("textarea");
    editor.setRangeText(asks.insert, editor.selectionStart, editor.selectionEnd, "end");
    editor.focus();
  }
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-go]")) location.assign(event.target.value);
});

let typed = 0;
document.addEventListener("input", async (event) => {
  const form = event.target.closest("[data-live]"), turn = ++typed;
  if (!form) return;
  await pause(TYPING_MS);
  if (turn !== typed) return;
  const [page, arrived] = await fetchPage(`${form.action}?${new URLSearchParams(new FormData(form))}`);
  if (turn !== typed || !one("#found", page)) return;
  one("#found").replaceWith(one("#found", page));
  history.replaceState(null, "", arrived);
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
    if (event.key === "Escape") event.target.blur();
    return;
  }
  // A key that is held down must not run through the queue.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || one("dialog[open]")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const target = key === "u" ? one("[data-undo-last]") : one(`[data-key~="${CSS.escape(key)}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.select();
  else target.click();
});

watch();
