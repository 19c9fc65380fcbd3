// This module shows the view that the address names. A view is a function that fills <main>.

import { forgetToken, hasToken, keepToken, onUnauthorized } from "./core/api.js";
import { focusHeading, h } from "./core/dom.js";
import { empty, heading } from "./core/parts.js";
import { docsView } from "./views/docs.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { scheduleView } from "./views/schedule.js";
import { schedulesView } from "./views/schedules.js";
import { signInView } from "./views/sign-in.js";
import { submitView } from "./views/submit.js";

const VIEWS = new Map([
  ["submit", submitView],
  ["jobs", jobsView],
  ["jobs/id", jobView],
  ["schedules", schedulesView],
  ["schedules/id", scheduleView],
  ["docs", docsView],
]);
const signOut = document.getElementById("sign-out");
let leaving = new AbortController();

function missingView(main) {
  main.append(
    heading("Not found"),
    empty("There is no such page.", h("a", { href: "./#/" }, "Compute a mean")),
  );
}

function takeTokenFromAddress() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (!token) return;
  history.replaceState(null, "", location.pathname);
  try {
    keepToken(decodeURIComponent(token));
  } catch {
    keepToken(token); // The token contains a bare %.
  }
}

function show(view, route = {}) {
  leaving.abort();
  leaving = new AbortController();
  const main = h("main");
  document.querySelector("main").replaceWith(main);
  signOut.hidden = !hasToken();
  view(main, { ...route, signal: leaving.signal });
  document.title = `${main.querySelector("h1").textContent} · imgmean`;
  scrollTo(0, 0);
  if (!main.contains(document.activeElement)) focusHeading();
}

function navigate() {
  takeTokenFromAddress();
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [first, id] = path.split("/");
  const section = first || (location.pathname.endsWith("/docs") ? "docs" : "submit");
  for (const link of document.querySelectorAll("[data-section]")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
  const view = VIEWS.get(id ? `${section}/id` : section) ?? missingView;
  show(view, { id: id && encodeURIComponent(id), query: new URLSearchParams(search) });
}

onUnauthorized((wasRefused) => show(signInView, { wasRefused, onDone: navigate }));
signOut.onclick = () => {
  forgetToken();
  location.reload(); // Reloading clears all data that was fetched with the token.
};
addEventListener("hashchange", navigate);
navigate();
