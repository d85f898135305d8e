// A page with a revision follows new work. It holds no connection open, since a browser allows a
// server only six among all tabs, and it asks nothing while it is hidden.
import { watchLinks } from "./lists.js";
import { all, ask, one, prefix } from "./page.js";
import { patchInPlace } from "./patch.js";

const PAUSE = 800;
const PAUSE_WHEN_STOPPED = 3000;
// Ages and the state of the worktree change without a new revision.
const OLDEST = 60_000;
const PAST_THE_END = 999_999_999;

export const isLive = () => Boolean(one("main").dataset.revision);

let shownPrefix = prefix;
// After a restart, the tab that was opened anew has stored the secret that links now need.
function followRestart() {
  const stored = window.localStorage?.getItem("prefix");
  if (!stored || stored === shownPrefix) return;
  for (const name of ["href", "action", "data-nested"]) {
    for (const each of all(`body [${name}^="${shownPrefix}"]`)) {
      each.setAttribute(name, each.getAttribute(name).replace(shownPrefix, stored));
    }
  }
  history.replaceState(history.state, "", location.href.replace(shownPrefix, stored));
  shownPrefix = stored;
}

let updatedAt = Date.now();
async function showNewest() {
  const url = new URL(location);
  const { search } = url;
  if (one("#messages")) {
    url.searchParams.set("tail", one("#messages > [data-tail]")?.dataset.tail ?? PAST_THE_END);
  }
  const { page, problem } = await ask(url);
  if (problem || search !== location.search) return problem;
  const [main, newer] = [one("main"), one("main", page)];
  if (newer.dataset.place !== main.dataset.place && !url.searchParams.has("project")) {
    // It was restarted in another project.
    const own = new URL(location);
    own.searchParams.set("project", main.dataset.place);
    history.replaceState(history.state, "", own);
    return showNewest();
  }
  patchInPlace(main, newer);
  document.title = page.title;
  updatedAt = Date.now();
  watchLinks();
}

let updating = Promise.resolve();
// One at a time, so that an older page never follows a newer. Gives the problem, if there is one.
export const update = () => (updating = updating.then(showNewest, showNewest));

let timer, isChecking;
async function check() {
  clearTimeout(timer);
  if (document.hidden || isChecking) return;
  isChecking = true;
  const began = Date.now();
  let problem;
  try {
    followRestart();
    const answer = await ask(`${shownPrefix}/revision${location.search}`);
    const isOld = answer.text !== one("main").dataset.revision || began - updatedAt > OLDEST;
    problem = answer.problem ?? (isOld ? await update() : null);
    const notice = problem ? `This page may be out of date. ${problem}` : "";
    if (one("#not-live").textContent !== notice) one("#not-live").textContent = notice;
  } finally {
    isChecking = false;
    // A slow page gets as much rest as it took.
    timer = setTimeout(check, problem ? PAUSE_WHEN_STOPPED : Math.max(PAUSE, Date.now() - began));
  }
}

export function follow() {
  if (!isLive()) return;
  document.addEventListener("visibilitychange", check);
  addEventListener("storage", check);
  addEventListener("focus", () => {
    // Whoever comes back from a terminal may have changed files there.
    updatedAt = 0;
    check();
  });
  timer = setTimeout(check, PAUSE);
}
