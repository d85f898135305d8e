// Reload and Back return to what was being read, even where a list had to grow to show it.
import { extend, openSubagent } from "./lists.js";
import { all, ask, one } from "./page.js";

const LEAD_IN = 40;
const ITEMS = "[data-list] > :not([data-more], [data-earlier], .day, [hidden])";

const entry = () => `place ${window.navigation?.currentEntry?.key} ${location.href}`;
const keyOf = (item) => item.dataset.ref ?? (item.matches("a") ? item : one("a", item))?.getAttribute("href");
const moreOf = (list) => one(":scope > [data-more]", list);
const items = () => all(ITEMS).filter((each) => !each.closest(".pane, .subagent > *"));
const itemAt = (key) => key && items().find((each) => keyOf(each) === key);

function save() {
  const first = items().find((each) => each.getBoundingClientRect().bottom > 0);
  const focused = document.activeElement.closest(ITEMS);
  const lists = all("[data-list][id]:not(#messages)");
  const place = {
    y: scrollY,
    pane: one(".pane")?.scrollTop,
    key: scrollY > 0 && first && keyOf(first),
    top: first?.getBoundingClientRect().top,
    number: Number(first?.dataset.number),
    focused: focused && keyOf(focused),
    lengths: Object.fromEntries(lists.map((list) => [list.id, list.children.length])),
    unfolded: Object.fromEntries(all("details[data-ref]").map((each) => [each.dataset.ref, each.open])),
  };
  try {
    sessionStorage.setItem(entry(), JSON.stringify(place));
  } catch {
    window.sessionStorage?.clear();
  }
}

async function grow(list, isShort) {
  for (let link; list && isShort(list) && (link = moreOf(list)); ) {
    await extend(link);
    if (moreOf(list) === link) return;
  }
}

// A conversation can be opened anywhere, so the pages before the place need not be fetched.
async function openAround({ key, number }) {
  const messages = one("#messages");
  if (!messages || !key || !number || itemAt(key)) return;
  const url = new URL(location);
  url.searchParams.set("from", Math.max(1, number - LEAD_IN));
  url.searchParams.delete("count");
  const around = (await ask(url)).page?.getElementById("messages");
  if (around) messages.replaceChildren(...around.children);
}

async function unfold(place) {
  for (const details of all("details[data-ref]")) {
    const wasOpen = place.unfolded[details.dataset.ref] ?? details.open;
    if (wasOpen && details.dataset.nested) await openSubagent(details);
    details.open = wasOpen;
  }
}

async function restore(place) {
  const regrown = Object.entries(place.lengths).map(([id, length]) =>
    grow(document.getElementById(id), (list) => list.children.length < length));
  await Promise.all([...regrown, openAround(place)]);
  await unfold(place);
  const item = itemAt(place.key);
  if (item) {
    const isShort = () => item.offsetHeight + place.top < innerHeight;
    await grow(one("[data-list]", item), isShort);
    const below = () => document.documentElement.getBoundingClientRect().bottom - item.getBoundingClientRect().top;
    await grow(item.parentElement, () => below() + place.top < innerHeight);
    await unfold(place);
  }
  one(".pane")?.scrollTo(0, place.pane);
  scrollTo(0, item ? scrollY + item.getBoundingClientRect().top - place.top : place.y);
  const focused = place.focused && all(ITEMS).find((each) => keyOf(each) === place.focused);
  if (focused) (focused.matches("[data-stop]") ? focused : one("[data-stop]", focused))?.focus({ preventScroll: true });
}

// Whether there was a place to return to.
export async function returnToPlace() {
  if (!one("[data-list], [data-live]")) return false;
  history.scrollRestoration = "manual";
  const isReturn = ["reload", "back_forward"].includes(performance.getEntriesByType("navigation")[0]?.type);
  const place = isReturn && JSON.parse(window.sessionStorage?.getItem(entry()) ?? "null");
  if (place) await restore(place);
  addEventListener("pagehide", save);
  return Boolean(place);
}
