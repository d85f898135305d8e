// Lists that grow as they are read.
import { all, ask, one, tell } from "./page.js";

const nearView = new IntersectionObserver(
  (entries) => entries.filter((each) => each.isIntersecting).forEach((each) => extend(each.target)),
  { rootMargin: "800px" },
);
export const watchLinks = () => all("[data-more]").forEach((link) => nearView.observe(link));

// A ranking that has changed cannot be carried on. It is read from the top, for what is not shown yet.
async function nextPage(href) {
  const answer = await ask(href);
  const start = new URL(href);
  if (![400, 409].includes(answer.status) || !start.searchParams.has("cursor")) return answer;
  start.searchParams.delete("cursor");
  return ask(start);
}

function dropShown(next, list) {
  const shown = new Set(all(":scope > a[data-stop]", list).map((each) => each.pathname));
  all(":scope > a[data-stop]", next).filter((each) => shown.has(each.pathname)).forEach((each) => each.remove());
}

// Replace a "more" or "earlier" link with the items of the page that it leads to.
export async function extend(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  const list = link.closest("[data-list]");
  const { page, problem } = await nextPage(link.href);
  link.ariaBusy = null;
  const next = page?.getElementById(list.id || "messages");
  if (problem || !next) return tell(problem ?? "This list has changed. Reload the page.");
  dropShown(next, list);
  const isEarlier = link.matches("[data-earlier]");
  one(isEarlier ? ":scope > [data-more]" : ":scope > [data-earlier]", next)?.remove();
  if (one(".day", next)?.textContent === all(".day", list).at(-1)?.textContent) one(".day", next)?.remove();
  const anchor = link.nextElementSibling;
  const top = anchor?.getBoundingClientRect().top;
  const nearest = link === document.activeElement && all("[data-stop]", next).at(isEarlier ? -1 : 0);
  nearView.unobserve(link);
  link.replaceWith(...next.children);
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
  if (nearest) nearest.focus({ preventScroll: true });
  watchLinks();
}

export async function openSubagent(details) {
  const { page, problem } = await ask(details.dataset.nested);
  if (problem) return tell(problem);
  if (!details.dataset.nested) return;
  delete details.dataset.nested;
  const messages = one("#messages", page);
  messages.removeAttribute("id");
  one("summary", details).after(messages);
  watchLinks();
}
