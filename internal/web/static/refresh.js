// Replaces the parts marked data-live with fresh ones, so that the scroll
// position and a half-typed filter survive.
"use strict";

const patienceMs = 10000;

function replace(part, fresh) {
  // Someone is copying an offset or a trace id.
  const selection = getSelection();
  if (!selection.isCollapsed && part.contains(selection.anchorNode)) return false;
  if (fresh.isEqualNode(part)) return true;

  const focused = part.contains(document.activeElement) && document.activeElement.href;
  part.replaceWith(fresh);
  if (focused) [...fresh.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
  return true;
}

async function refresh() {
  const response = await fetch(location.href, { cache: "no-store", signal: AbortSignal.timeout(patienceMs) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.body.dataset.refresh) throw new Error("a proxy answered in place of lagwatch");

  document.body.dataset.refresh = page.body.dataset.refresh;
  // The time in the header comes last: it changes only if the figures did.
  for (const part of [...document.querySelectorAll("[data-live]")].reverse()) {
    if (!replace(part, page.getElementById(part.id))) break;
  }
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
