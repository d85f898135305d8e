// Forms are sent without leaving the page, so a failure loses nothing that was typed.
import { watchLinks } from "./lists.js";
import { isLive, update } from "./live.js";
import { all, ask, one, tell } from "./page.js";

let filtering, pause;
export function filterSoon(form, wait) {
  clearTimeout(pause);
  filtering?.abort();
  const { signal } = (filtering = new AbortController());
  pause = setTimeout(async () => {
    const given = new Map([...new FormData(form)].filter(([, value]) => value));
    const url = new URL(form.getAttribute("action"), location);
    url.search = new URLSearchParams([...given]);
    const { page, problem } = await ask(url, { signal });
    if (signal.aborted) return;
    const results = page?.getElementById(form.dataset.live);
    if (!results) return tell(problem ?? "Reload the page.");
    document.getElementById(results.id).replaceWith(results);
    document.title = page.title;
    history.replaceState(null, "", url);
    one("#said").textContent = results.dataset.says ?? "";
    watchLinks();
  }, wait);
}

function complain(form, problem) {
  // A lone button has no room for a notice.
  if (!one("textarea, input:not([type=hidden])", form)) return tell(problem);
  const notice = one(":scope > [role=alert]", form) ?? document.createElement("p");
  Object.assign(notice, { className: "notice bad", role: "alert", textContent: problem });
  form.append(notice);
  notice.scrollIntoView({ block: "nearest" });
}

// The form comes back with both versions, and with what others changed in its other fields.
function compare(form, conflicts) {
  const returned = conflicts.closest("form");
  returned.dataset.edited = "";
  form.replaceWith(returned);
  conflicts.focus({ preventScroll: true });
  conflicts.scrollIntoView({ block: "start" });
}

async function replacePage(sent) {
  const { page, problem } = await ask(location.href);
  if (problem) return problem;
  for (const form of all("form[id][data-edited]")) {
    if (form !== sent) page.getElementById(form.id)?.replaceWith(form);
  }
  one("main").replaceWith(one("main", page));
}

function patchPage(sent) {
  sent.reset();
  delete sent.dataset.edited;
  one(":scope > [role=alert]", sent)?.remove();
  return update();
}

// Show the page as it is now, keeping the place, the focus and what is typed into other forms.
async function refresh(sent) {
  const focused = document.activeElement;
  const stop = all("[data-stop]").indexOf(one("[data-stop]", sent.closest(".item") ?? sent));
  const problem = await (isLive() ? patchPage : replacePage)(sent);
  if (problem) return tell(problem);
  if (focused.isConnected) return;
  const stops = all("[data-stop]");
  const next = document.getElementById(focused.id) ?? stops[Math.min(stop, stops.length - 1)] ?? one("main");
  next.focus({ preventScroll: true });
}

export async function send(form, button) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const body = new URLSearchParams(new FormData(form, button));
  const { next, page, problem } = await ask(form.getAttribute("action"), { method: "POST", body });
  const conflicts = page && one("[data-conflicts]", page);
  if (conflicts) compare(form, conflicts);
  else if (problem) complain(form, problem);
  else if (next !== location.pathname + location.search) location.assign(next);
  else {
    await refresh(form);
    tell(button?.dataset.done ?? "Saved");
  }
  form.ariaBusy = null;
}
