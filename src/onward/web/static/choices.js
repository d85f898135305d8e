// Menus that lead to another page, and the one that offers a range of dates.
import { all, one, tell } from "./page.js";

const leadsAway = (element) => element.matches?.("[data-auto] select");
const isChanged = (menu) => !menu.selectedOptions[0]?.defaultSelected;

// On a closed menu, arrows and letters change the value at once. That is looking, not yet choosing.
let isLooking = false;
function noteKey(event) {
  if (!leadsAway(event.target)) return;
  if (event.key === "Enter" && isChanged(event.target)) {
    event.preventDefault();
    event.target.form.requestSubmit();
  } else if (event.key !== "Enter") {
    isLooking = true;
    setTimeout(() => (isLooking = false));
  }
}
document.addEventListener("keydown", noteKey);
document.addEventListener("keypress", noteKey);
document.addEventListener("keyup", () => (isLooking = false));
document.addEventListener("focusout", ({ target }) => leadsAway(target) && target.form.reset());

function offerDates(menu) {
  const dates = document.getElementById(menu.dataset.dates);
  dates.hidden = dates.disabled = !menu.selectedOptions[0].matches("[data-custom]");
}

document.addEventListener("input", ({ target }) => {
  if (target.dataset.dates) offerDates(target);
  if (!target.form?.matches("[data-auto]")) return;
  if (!(isLooking && leadsAway(target))) target.form.requestSubmit();
  else if (isChanged(target)) tell(`Press Enter to open ${target.selectedOptions[0].text}`);
});

// Another project is asked the same question.
document.addEventListener("formdata", ({ target, formData }) => {
  const filters = target.matches("[data-keeps-filters]") && one("main form[data-live]");
  for (const [name, value] of filters ? new FormData(filters) : []) {
    if (value && name !== "project") formData.append(name, value);
  }
}, true);

// After Back, a browser puts back the choice that led away, which is not what the page shows.
addEventListener("pageshow", () => all("form[data-auto]").forEach((form) => form.reset()));
