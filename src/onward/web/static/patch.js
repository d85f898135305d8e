// Making what is shown match a newer page, touching only what differs.
import { all, one } from "./page.js";

// These say what the reader did, which the server cannot know.
const READERS = new Set(["open", "aria-busy", "style"]);

const withoutPrefix = (link) => link?.pathname.replace(/^\/[^/]*/, "");

// What a node is recognised by. Those with the same key are paired in order.
function key(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  if (node.matches("option")) return node.text;
  if (node.matches("[data-more], [data-earlier]")) return "data-more" in node.attributes ? "more" : "earlier";
  const link = node.matches(".item, .message, .call")
    ? one(":scope > :is(header, footer) a:last-child, :scope > a", node)
    : node.matches("a.row") ? node : null;
  const name = withoutPrefix(link) ?? node.getAttribute("id") ?? node.getAttribute("aria-labelledby");
  return `${node.tagName} ${name ?? node.classList[0]}`;
}

function patchChildren(parent, newer, kept = []) {
  const spare = new Map();
  for (const node of parent.childNodes) {
    if (!kept.includes(node)) spare.set(key(node), [...(spare.get(key(node)) ?? []), node]);
  }
  const wanted = newer.map((node) => {
    const shown = spare.get(key(node))?.shift();
    if (shown) patch(shown, node);
    return shown ?? node;
  });
  [...spare.values()].flat().forEach((node) => node.remove());
  let next = parent.firstChild;
  for (const node of [...wanted, ...kept]) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// The newer list is only the first page. What has been loaded beyond it stays.
function patchHead(list, newer) {
  const items = [...newer.children].filter((each) => key(each) !== "more");
  const keys = items.map(key);
  const shown = [...list.children];
  const last = shown.findIndex((each) => key(each) === keys.at(-1));
  if (last < 0 || items.length === newer.children.length) return patchChildren(list, [...newer.children]);
  const beyond = shown.slice(last + 1).filter((each) => !keys.includes(key(each)));
  patchChildren(list, beyond.length ? items : [...newer.children], beyond);
}

// The newer list is only the last messages. They are of use if the end is what is shown.
function patchTail(list, newer) {
  const end = one(":scope > [data-tail]", list);
  if (!end) return;
  const shown = new Map([...list.children].map((each) => [key(each), each]));
  for (const item of [...newer.children].filter((each) => key(each) !== "earlier")) {
    const known = shown.get(key(item));
    if (known && known !== end) patch(known, item);
    else end.before(item);
  }
  end.remove();
}

function patch(shown, newer) {
  if (shown.isEqualNode(newer)) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) return void (shown.data = newer.data);
  if (shown.matches("[data-edited], [data-still]")) return;
  if (shown.matches(".subagent")) return patch(one("summary", shown), one("summary", newer));
  for (const name of new Set([...shown.getAttributeNames(), ...newer.getAttributeNames()])) {
    const value = newer.getAttribute(name);
    if (READERS.has(name) || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  if (shown.matches("#messages")) return patchTail(shown, newer);
  if (shown.matches("[data-list]")) return patchHead(shown, newer);
  const chosen = shown.selectedOptions?.[0];
  patchChildren(shown, [...newer.childNodes]);
  if (chosen?.isConnected) chosen.selected = true;
}

// Returns what scrolls back to the things now in view. At the very top, what arrives is to be seen.
function hold(scroller, column) {
  if (!scroller?.scrollTop) return () => {};
  const { left, width } = column.getBoundingClientRect();
  const line = left + width / 3;
  const inView = all("[data-stop], pre, h2", column)
    .map((each) => [each, each.getBoundingClientRect()])
    .filter(([, box]) => box.bottom > 0 && box.top < innerHeight && box.left < line && line < box.right);
  return () => {
    const shifts = inView
      .filter(([each]) => each.isConnected)
      .map(([each, box]) => each.getBoundingClientRect().top - box.top)
      .sort((a, b) => a - b);
    // The median, since one of them may have left for the top of its list.
    const shift = shifts[shifts.length >> 1];
    if (shift) scroller.scrollBy(0, shift);
  };
}

export function patchInPlace(main, newer) {
  const focused = document.activeElement;
  const restorers = [hold(document.scrollingElement, one(".reader") ?? main), hold(one(".pane"), one(".pane"))];
  patch(main, newer);
  restorers.forEach((restore) => restore());
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}
