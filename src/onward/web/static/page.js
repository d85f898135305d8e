// Finding things on the page, telling the user, and asking the server.
export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The secret that every address of this run starts with.
export const prefix = `/${new URL(import.meta.url).pathname.split("/")[1]}`;

// After a restart, another tab has stored the new one. Storage, unlike a cookie, is this port's alone.
const current = (url) => String(url).replace(prefix, window.localStorage?.getItem("prefix") ?? prefix);

let fading;
export function tell(text) {
  one("#toast").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => one("#toast").replaceChildren(), 2000 + 50 * text.length);
}

// The answer, with `page` if it is one, and `problem` in words if it is a failure.
export async function ask(url, options = {}) {
  try {
    const response = await fetch(current(url), { ...options, headers: { "Onward-In-Place": "1" } });
    const text = await response.text();
    const isPage = response.headers.get("content-type")?.startsWith("text/html");
    const page = isPage ? new DOMParser().parseFromString(text, "text/html") : null;
    const problem = response.ok ? null : (page ? one("[role=alert]", page)?.textContent : text) || "That did not work.";
    return { page, text, problem, status: response.status, next: response.headers.get("location") };
  } catch {
    return { problem: "Onward has stopped. Run “onward ui”, open its address in a new tab, and try again here." };
  }
}
