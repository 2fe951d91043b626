// Keeps the parts marked data-live fresh, and says so whenever they are not.
import { morph } from "./morph.js";

const timeoutMs = 10000;
const longestHoldMs = 60000;
let shownAt = Date.now();
let wake = () => {};

const show = (id, shown) => (document.getElementById(id).hidden = !shown);

async function refresh() {
  const response = await fetch(location.href, { cache: "no-store", signal: AbortSignal.timeout(timeoutMs) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.body.dataset.refresh) throw new Error("a proxy answered in place of lagwatch");
  document.body.dataset.refresh = page.body.dataset.refresh;

  // Someone may be copying an offset, so hold the figures while text is selected. A forgotten
  // selection must not freeze the page, and a warning about the figures never waits.
  const hold = !getSelection().isCollapsed && Date.now() - shownAt < longestHoldMs;
  for (const part of document.querySelectorAll(hold ? '[data-live="always"]' : "[data-live]")) {
    morph(part, page.getElementById(part.id), hold);
  }
  show("held", hold);
  if (!hold) shownAt = Date.now();
}

async function keepFresh() {
  for (;;) {
    await new Promise((resolve) => setTimeout((wake = resolve), document.body.dataset.refresh * 1000));
    if (document.hidden) continue;
    show("offline", await refresh().then(() => false, () => true));
    show("old", false);
  }
}

// A page that comes back from the history or a hidden tab has the figures that it left with.
function comeBack() {
  if (document.hidden) return;
  show("old", Date.now() - shownAt > document.body.dataset.refresh * 1000);
  wake();
}
document.addEventListener("visibilitychange", comeBack);
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  comeBack();
  document.querySelector("form")?.reset(); // the browser restores choices that do not filter this view
});

addEventListener("change", (event) => event.target.matches("select") && event.target.form.requestSubmit());

// navigator.clipboard needs HTTPS, which a status page often lacks.
addEventListener("click", (event) => {
  if (!event.target.matches("button.copy")) return;
  getSelection().selectAllChildren(event.target.previousElementSibling);
  if (!document.execCommand("copy")) return;
  getSelection().removeAllRanges();
  event.target.textContent = "Copied";
});

keepFresh();
