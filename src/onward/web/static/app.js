// Keys, clicks and where a page opens.
import "./choices.js";
import { filterSoon, send } from "./forms.js";
import { showFound } from "./found.js";
import { extend, openSubagent, watchLinks } from "./lists.js";
import { follow } from "./live.js";
import { all, one, prefix, tell } from "./page.js";
import { returnToPlace } from "./place.js";
import { quoteSelection } from "./quotes.js";

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  const text = source.value ?? source.textContent;
  try {
    await navigator.clipboard.writeText(text);
    tell(text.includes("\n") ? "Copied" : `Copied: ${text}`);
  } catch {
    prompt("Copy this:", text);
  }
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  document.cookie = `onward-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=strict`;
}

const isAside = (element) => Boolean(element.closest("[data-aside]"));

// With a step of 0, go to the side that `aside` names.
function move(step, aside = isAside(document.activeElement)) {
  const stops = all("[data-stop]").filter((each) => each.checkVisibility() && isAside(each) === aside);
  const focused = document.activeElement;
  const current = focused.closest("[data-stop]") ?? focused.closest(".call, .item, .event")?.querySelector("[data-stop]");
  const { top, bottom } = current?.getBoundingClientRect() ?? {};
  // After scrolling away, carry on from what is in view.
  const at = bottom > 0 && top < innerHeight ? stops.indexOf(current) : -1;
  const next = at >= 0
    ? stops[at + step]
    : (aside && one("[data-aside] [aria-current]")) || stops.find((each) => each.getBoundingClientRect().top >= 0) || stops.at(-1);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
}

function search() {
  if (!one("#query")) return one("#to-search").click();
  one("#query").focus();
  one("#query").select();
}

const KEYS = { "/": search, j: () => move(1), k: () => move(-1), h: () => move(0, true), l: () => move(0, false) };

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing) return;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("input, textarea, select")) {
    target.form?.requestSubmit();
  } else if (event.ctrlKey || event.metaKey || event.altKey) return;
  else if (key === "Escape" && one(".danger[open]")) {
    one(".danger").open = false;
    one(".danger > summary").focus();
  } else if (target.matches("input:not([type=checkbox], [type=radio]), textarea, select")) {
    if (key === "Escape") target.blur();
    else if (key === "ArrowDown" && target.id === "query") move(1);
    else return;
  } else if (Object.hasOwn(KEYS, key)) KEYS[key]();
  else return;
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const target = event.target.closest("a, button");
  if (!target) return;
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-theme-switch]")) switchTheme();
  if (target.matches("[data-remember]")) quoteSelection(target);
  if (target.matches("[data-more], [data-earlier]")) { event.preventDefault(); extend(target); }
});

document.addEventListener("input", ({ target: { form, type, validity } }) => {
  if (form?.matches("[data-live]") && validity.valid) filterSoon(form, type === "search" ? 140 : 0);
  if (form?.matches("[method=post]")) form.dataset.edited = "";
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[method=post]")) return;
  event.preventDefault();
  send(event.target, event.submitter);
});

document.addEventListener("toggle", ({ target }) => target.open && target.dataset.nested && openSubagent(target), true);

// The cookie and the secret path stand for the token, so a copied address need not hold it.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  if (!address.pathname.startsWith(prefix)) address.pathname = prefix + address.pathname;
  window.localStorage?.setItem("prefix", prefix);
  history.replaceState(null, "", address);
}
// Typing can begin before this script has loaded.
const query = one("#query");
if (query && query.value !== query.defaultValue) filterSoon(query.form, 0);
const chosen = one(".pane [aria-current]");
if (chosen && chosen.offsetTop + chosen.offsetHeight > innerHeight) one(".pane").scrollTop = chosen.offsetTop - innerHeight / 3;
showFound({ scrolls: !(await returnToPlace()) });
watchLinks();
follow();
