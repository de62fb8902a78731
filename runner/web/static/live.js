// Keeps the whole page up to date, and says so when it cannot. Every page also works without this script.

const LONGEST_WAIT = 10; // Seconds, after which the server counts as frozen.
const HIDDEN_EVERY = 60; // The title of a tab in the background must be true as well.
const ARMED_AFTER = 600; // Milliseconds. The second half of a double click must not press a button that has just appeared.
const TYPED_INTO = '.act :is(input:not([type="hidden"]), select)';

const page = document.getElementById("page");
const banner = document.getElementById("offline");
let freshAt = new Date();
let timer;
let latest = 0;

// A link or a form is never turned into another, so that a click or a key cannot reach what was not meant.
function identity(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  return [node.nodeName, node.id, node.dataset.key, node.getAttribute("href"), node.getAttribute("name")].join();
}

// Changes only what differs, so that focus, typing, selection and scrolling stay as they are.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh) || (shown.nodeName === "INPUT" && shown.name === "csrf")) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    const grew = fresh.data.startsWith(shown.data);
    return grew ? shown.appendData(fresh.data.slice(shown.length)) : (shown.data = fresh.data);
  }
  if (isLeftAlone(shown, fresh)) return;
  const isOwn = (name) => name === "open" || name === "aria-disabled";
  for (const { name } of [...shown.attributes]) if (!isOwn(name) && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (!isOwn(name) && shown.getAttribute(name) !== value) shown.setAttribute(name, value);

  const unused = new Map();
  for (const node of shown.childNodes) unused.set(identity(node), [...(unused.get(identity(node)) ?? []), node]);
  const pairs = [...fresh.childNodes].map((node) => [unused.get(identity(node))?.shift(), node]);
  for (const node of [...unused.values()].flat()) node.remove();
  if (shown.matches(".grid tbody, #jobs tbody")) {
    // Rows keep their order until the page is opened again.
    for (const [old, node] of pairs) old ? patch(old, node) : shown.append(node);
    return;
  }
  let next = null;
  for (const [old, node] of pairs.reverse()) {
    if (old) patch(old, node);
    else holdBack(node);
    const kept = old ?? node;
    // Moving an element would take its focus away, so the others move around it.
    const isPlaced = old && (old.nextSibling === next || old.contains(document.activeElement));
    if (!isPlaced) shown.insertBefore(kept, next);
    while (kept.nextSibling !== next && kept.nextSibling) shown.insertBefore(kept.nextSibling, kept);
    next = kept;
  }
}

function isLeftAlone(shown, fresh) {
  if (shown.id === "notices") return !fresh.children.length;
  if (shown.matches(".output")) return shown.scrollTop < -1; // Someone has scrolled back to read.
  return shown.matches(`${TYPED_INTO}, .strip:is(:hover, :focus-within)`);
}

// Whatever grows or shrinks above it, the control under the pointer, or else the one with the focus, stays in place.
function withoutMoving(change) {
  const hovered = [...page.querySelectorAll(":is(a, button, input, select, summary, label, .act, .output, tr):hover")];
  const held = [...hovered.reverse(), ...page.querySelectorAll(":focus")].map((node) => [node, topOf(node)]);
  change();
  const [node, top] = held.find(([node]) => node.isConnected) ?? [];
  if (!node) return;
  const moved = () => topOf(node) - top;
  if (moved()) scrollBy(0, moved());
  if (Math.abs(moved()) < 1) return;
  // The page cannot scroll that far, so it gets more room.
  const { style } = document.body;
  if (moved() < 0) style.paddingTop = `${parseFloat(style.paddingTop || 0) - moved()}px`;
  else style.minHeight = `${scrollY + innerHeight + moved()}px`;
  scrollBy(0, moved());
}

function topOf(node) {
  return node.getBoundingClientRect().top;
}

// A button whose answer has changed is another form. It gets what was typed, but not the focus: it is to be read first.
function keepingTyped(change) {
  const before = controlsByPurpose();
  change();
  for (const [purpose, control] of controlsByPurpose()) {
    const old = before.get(purpose);
    if (!old || old === control) continue;
    if (old.type === "checkbox") control.checked = old.checked;
    else if (old.value !== old.defaultValue) control.value = old.value;
  }
}

function controlsByPurpose() {
  const controls = new Map();
  for (const control of page.querySelectorAll(TYPED_INTO)) {
    const { form, name } = control;
    const card = form.parentElement.closest("[data-key]"); // Each sign-off of the overview has the same buttons.
    controls.set([card?.dataset.key, form.action, form.elements.button.value, name].join(), control);
  }
  return controls;
}

function holdBack(node) {
  for (const button of node.querySelectorAll?.(".act button") ?? []) {
    button.setAttribute("aria-disabled", "true");
    setTimeout(() => button.removeAttribute("aria-disabled"), ARMED_AFTER);
  }
}

function outOfDate(cause) {
  banner.textContent = `${cause} This page is from ${freshAt.toLocaleTimeString()}, and may no longer be true.`;
  banner.hidden = false;
  page.inert = true;
  document.title = "Out of date · duebook";
}

function signedOut(text) {
  banner.textContent = text;
  banner.hidden = false;
  page.replaceChildren();
  document.title = "Signed out · duebook";
}

async function refresh() {
  const turn = ++latest;
  clearTimeout(timer);
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(LONGEST_WAIT * 1000) })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch(() => null);
  if (turn !== latest) return;
  const parsed = answer && new DOMParser().parseFromString(answer.text, "text/html");
  const fresh = parsed?.getElementById("page");
  if (answer?.status === 403) signedOut(parsed.querySelector(".lines")?.textContent ?? "You are not signed in.");
  else if (fresh) {
    withoutMoving(() => keepingTyped(() => patch(page, fresh)));
    [document.title, banner.hidden, page.inert, freshAt] = [parsed.title, true, false, new Date()];
  } else outOfDate(answer ? `The server answers with error ${answer.status}.` : "The server does not answer.");
  wait();
}

function wait() {
  if (page.dataset.live === "0") return;
  timer = setTimeout(refresh, (document.hidden ? HIDDEN_EVERY : page.dataset.live) * 1000);
}

addEventListener("submit", (event) => {
  if (event.target.querySelector("[aria-disabled]")) return event.preventDefault();
  // A refresh would use up the notice that the next page is to show. It goes on if that page never comes.
  latest++;
  clearTimeout(timer);
  timer = setTimeout(refresh, LONGEST_WAIT * 1000);
});
addEventListener("pageshow", (event) => {
  for (const form of document.querySelectorAll("form.filter")) form.reset();
  if (event.persisted) refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || page.dataset.live === "0" || refresh());

const grid = document.getElementById("grid");
if (grid) {
  // It opens where it was left, or else at the first open slot, or today.
  const place = grid.querySelector(".month td:has(.bad)") ?? grid.querySelector("th.now");
  const middle = (grid.clientWidth + grid.querySelector("th").offsetWidth) / 2;
  grid.scrollTo(...(history.state?.scrolled ?? [place ? place.offsetLeft - middle : 0, 0]));
  const remember = () => history.replaceState({ scrolled: [grid.scrollLeft, grid.scrollTop] }, "");
  for (const event of ["scrollend", "click"]) grid.addEventListener(event, remember);
}
holdBack(page);
wait();
