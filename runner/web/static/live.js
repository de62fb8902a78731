// Keeps each element with data-live="SECONDS" up to date. Every page also works without this script.

const liveParts = () => [...document.querySelectorAll("[data-live]")];

// Changes only the nodes that differ, so that focus, selection and scrolling stay where they are.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName) return shown.replaceWith(fresh);
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    const grew = fresh.data.startsWith(shown.data);
    return grew ? shown.appendData(fresh.data.slice(shown.length)) : (shown.data = fresh.data);
  }
  for (const { name } of [...shown.attributes]) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  const [old, current] = [[...shown.childNodes], [...fresh.childNodes]];
  current.forEach((node, index) => (index < old.length ? patch(old[index], node) : shown.append(node)));
  old.slice(current.length).forEach((node) => node.remove());
}

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const wasAtEnd = scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 40;
  for (const part of liveParts()) patch(part, page.getElementById(part.id) ?? part);
  document.title = page.title;
  if (wasAtEnd) scrollTo(0, document.body.scrollHeight);
}

async function keepFresh() {
  while (liveParts().length) {
    await new Promise((resolve) => setTimeout(resolve, liveParts()[0].dataset.live * 1000));
    if (document.hidden) continue;
    document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
  }
}

document.querySelector("th.now")?.scrollIntoView({ block: "nearest", inline: "center" });
keepFresh();
