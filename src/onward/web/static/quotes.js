// With part of a message selected, only that part is to be remembered.
// It travels in the address's fragment, which has room for far more than a request has.
import { one } from "./page.js";

export function quoteSelection(link) {
  const isInside = link.closest("article, details").contains(getSelection().anchorNode);
  const quote = isInside ? getSelection().toString().trim() : "";
  link.hash = quote && new URLSearchParams({ quote });
}

const quote = new URLSearchParams(location.hash.slice(1)).get("quote");
const text = one("textarea[name=content]");
if (quote && text) {
  text.value = quote;
  text.form.dataset.edited = "";
}
