// Replaces the parts marked data-live with fresh ones, so that the scroll
// position and a half-typed filter survive.
"use strict";

const patienceMs = 10000;
const longestPauseMs = 60000;
let shownAt = Date.now();

function replace(part, fresh) {
  if (fresh.isEqualNode(part)) return;
  const focused = part.contains(document.activeElement) && document.activeElement.href;
  part.replaceWith(fresh);
  if (focused) [...fresh.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.href, { cache: "no-store", signal: AbortSignal.timeout(patienceMs) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.body.dataset.refresh) throw new Error("a proxy answered in place of lagwatch");

  document.body.dataset.refresh = page.body.dataset.refresh;
  // Someone may be copying an offset, but a forgotten selection must not freeze the page.
  if (!getSelection().isCollapsed && Date.now() - shownAt < longestPauseMs) return;
  for (const part of document.querySelectorAll("[data-live]")) replace(part, page.getElementById(part.id));
  shownAt = Date.now();
}

async function keepFresh() {
  for (;;) {
    await new Promise((wake) => {
      setTimeout(wake, document.body.dataset.refresh * 1000);
      document.onvisibilitychange = wake;
    });
    if (document.hidden) continue;
    document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
  }
}

keepFresh();
