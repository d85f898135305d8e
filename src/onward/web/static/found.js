// A hit opens with its words marked, at the passage that its snippet showed.
import { one } from "./page.js";

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const wordsOf = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];
// Rendering drops Markdown's signs, so whatever stands between two words will do.
const loosely = (words) => new RegExp(words.join("[^\\p{L}\\p{N}]*"), "giu");

// The text as one string, since highlighting cuts a phrase into several nodes.
function read(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const body = [], gist = [];
  while (walker.nextNode()) {
    const parent = walker.currentNode.parentElement;
    if (!parent.closest(".facts")) (parent.closest("summary") ? gist : body).push(walker.currentNode);
  }
  // A call's summary repeats its start and may be cut off, so it comes last.
  const nodes = [...body, ...gist], starts = [];
  let text = "";
  for (const node of nodes) {
    starts.push(text.length);
    text += node.data;
  }
  const point = (offset, isEnd) => {
    const at = starts.findLastIndex((start) => start <= offset - isEnd);
    return [nodes[at], offset - starts[at]];
  };
  const rangeOf = ({ index, 0: found }) => {
    const range = new Range();
    range.setStart(...point(index, 0));
    range.setEnd(...point(index + found.length, 1));
    return range;
  };
  return { text, rangeOf };
}

function occurrences(text, phrase) {
  const exact = [...text.matchAll(new RegExp(phrase.split(/\s+/).map(escaped).join("\\s+"), "gi"))];
  return exact.length || !wordsOf(phrase).length ? exact : [...text.matchAll(loosely(wordsOf(phrase)))];
}

function passage(text, near) {
  for (const words = wordsOf(near); words.length > 1; words.pop()) {
    const found = loosely(words).exec(text);
    if (found) return Object.assign([found[0].slice(0, words[0].length)], { index: found.index });
  }
}

function reveal(range) {
  const place = () => range.getBoundingClientRect();
  for (let box = range.startContainer.parentElement; box !== document.body; box = box.parentElement) {
    if (getComputedStyle(box).overflow !== "auto" && !box.matches("table")) continue;
    const { top, left, right } = box.getBoundingClientRect();
    box.scrollBy(place().right > right ? place().left - left - 60 : 0, place().top - top - 60);
  }
  if (place().bottom > innerHeight - 60) scrollBy(0, place().top - innerHeight / 2);
}

export function showFound({ scrolls }) {
  const wanted = one(".wanted");
  if (wanted && scrolls) {
    wanted.scrollIntoView();
    (one(":scope > summary", wanted) ?? wanted).focus({ preventScroll: true, focusVisible: false });
  }
  const given = new URLSearchParams(location.search);
  const within = wanted ?? (one("#messages") ? null : one("main .prose"));
  if (!within || !(given.has("mark") || given.has("near"))) return;
  const { text, rangeOf } = read(within);
  const phrases = (given.get("mark") ?? "").split("\n").map((each) => each.trim()).filter(Boolean);
  const matches = phrases.flatMap((phrase) => occurrences(text, phrase).slice(0, 500));
  CSS.highlights?.set("found", new Highlight(...matches.map(rangeOf)));
  const first = passage(text, given.get("near") ?? "") ?? matches[0];
  if (first && scrolls) reveal(rangeOf(first));
}
