// Every view works as plain pages. This adds keys, live search and loading in place.
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const say = (text) => { one("#said").textContent = text; };

async function fetchPage(url, signal) {
  const response = await fetch(url, { signal });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

const nearView = new IntersectionObserver(
  (entries) => entries.filter((each) => each.isIntersecting).forEach((each) => extend(each.target)),
  { rootMargin: "800px" },
);
const watchLinks = () => all("[data-more]").forEach((link) => nearView.observe(link));

// Replace a "more" or "earlier" link with the items of the page that it leads to.
async function extend(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  const list = link.closest("[data-list]");
  const page = await fetchPage(link.href).catch(() => null);
  const next = page?.getElementById(list.id || "messages");
  if (!next) {
    link.removeAttribute("data-more");
    link.removeAttribute("data-earlier");
    link.href = location.href;
    link.textContent = "This list has changed, or Onward has stopped. Reload";
    return;
  }
  one(link.matches("[data-more]") ? ":scope > [data-earlier]" : ":scope > [data-more]", next)?.remove();
  const anchor = link.nextElementSibling;
  const top = anchor?.getBoundingClientRect().top;
  link.replaceWith(...next.children);
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
  watchLinks();
}

async function openSubagent(details) {
  const url = details.dataset.nested;
  delete details.dataset.nested;
  const messages = one("#messages", await fetchPage(url));
  messages.removeAttribute("id");
  one("summary", details).after(messages);
  watchLinks();
}

let searching, pause;
function searchSoon(form) {
  clearTimeout(pause);
  pause = setTimeout(async () => {
    searching?.abort();
    searching = new AbortController();
    const given = [...new FormData(form)].filter(([, value]) => value);
    const url = `${form.action}?${new URLSearchParams(given)}`;
    const page = await fetchPage(url, searching.signal).catch(() => null);
    const results = page?.getElementById(form.dataset.live);
    if (!results) return;
    document.getElementById(results.id).replaceWith(results);
    document.title = page.title;
    history.replaceState(null, "", url);
    say(results.dataset.says);
    watchLinks();
  }, 140);
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  const text = source.value ?? source.textContent;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    prompt("Copy this:", text);
    return;
  }
  const before = [...button.childNodes];
  button.textContent = "Copied";
  button.disabled = true;
  say("Copied");
  setTimeout(() => { button.replaceChildren(...before); button.disabled = false; }, 1200);
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  document.cookie = `onward-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=strict`;
}

function move(step) {
  const isInAside = Boolean(document.activeElement.closest("[data-aside]"));
  const stops = all("[data-stop]").filter(
    (each) => each.checkVisibility() && Boolean(each.closest("[data-aside]")) === isInAside,
  );
  const at = stops.indexOf(document.activeElement.closest("[data-stop]"));
  const next = at < 0 ? stops.find((each) => each.getBoundingClientRect().top >= 0) : stops[at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form?.requestSubmit();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") target.blur();
    else if (key === "ArrowDown" && target.id === "query") move(1);
    else return;
  } else if (key === "/") {
    if (one("#query")) { one("#query").focus(); one("#query").select(); } else one("#to-search").click();
  } else if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else return;
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const target = event.target.closest("a, button");
  if (!target) return;
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-theme-switch]")) switchTheme();
  if (target.matches("[data-more], [data-earlier]")) { event.preventDefault(); extend(target); }
  // With part of a message selected, only that part is to be remembered.
  if (target.matches("[data-remember]") && target.closest("article").contains(getSelection().anchorNode)) {
    const url = new URL(target.href);
    url.searchParams.set("content", getSelection().toString().slice(0, 4000));
    target.href = url;
  }
});

document.addEventListener("input", ({ target: { form } }) => {
  if (form?.matches("[data-live]")) searchSoon(form);
  if (form?.matches("[data-auto]")) form.requestSubmit();
});
document.addEventListener("toggle", ({ target }) => target.dataset.nested && openSubagent(target), true);

// The cookie has the token now, so a copied address need not.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
const chosen = one(".pane [aria-current]");
if (chosen) one(".pane").scrollTop = chosen.offsetTop - innerHeight / 3;
const wanted = one(".wanted");
wanted?.scrollIntoView();
(wanted?.matches("details") ? one("summary", wanted) : wanted)?.focus({ preventScroll: true, focusVisible: false });
watchLinks();
