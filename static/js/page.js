import "./approve.js";
import "./chart.js";
import "./chat.js";
import "./live.js";
import "./toast.js";

document.querySelector(".sections [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

// A link to a folded part unfolds it.
document.querySelector("details:target")?.toggleAttribute("open", true);

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

// A choice that did not reach the server goes back to the one that the page's figures are for.
for (const type of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(type, ({ detail: { elt } }) => elt.matches("form[hx-trigger=change]") && elt.reset());
}

// Saving one form reloads the page. What was typed into the forms beside it is carried across.
document.addEventListener("submit", ({ target, defaultPrevented }) => {
  if (defaultPrevented) return;
  const beside = [...document.querySelectorAll("main form:not(:has([type=password])) [id][data-edited]:not([type=file])")];
  const fields = beside.filter(({ form }) => form !== target).map(({ id, value, checked }) => ({ id, value, checked }));
  sessionStorage.unsaved = JSON.stringify({ path: location.pathname, fields });
});
const unsaved = JSON.parse(sessionStorage.unsaved ?? "{}");
sessionStorage.removeItem("unsaved");
for (const { id, ...typed } of unsaved.path === location.pathname ? unsaved.fields : []) {
  const field = document.getElementById(id);
  if (!field) continue;
  Object.assign(field, typed).toggleAttribute("data-edited", true);
  field.closest("details")?.toggleAttribute("open", true);
}
