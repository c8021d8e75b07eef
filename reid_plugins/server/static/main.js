// Signing in, the bars above each view, and choosing the view by the address.
import { address, place, remember } from "./address.js";
import { token } from "./api.js";
import { audit } from "./audit.js";
import { describe } from "./describe.js";
import { button, fill, h, note } from "./dom.js";
import { identify } from "./identify.js";
import { live } from "./live.js";
import { people } from "./people.js";
import { person } from "./person.js";
import { review } from "./review.js";
import { complain, on, signOut, state, sync, update } from "./state.js";
import { summary, visits } from "./visits.js";
import { sentence } from "./words.js";

const POLL_MILLISECONDS = 1000;
const VIEWS = { identify, describe, review, people, visits, summary, live, audit };
const [main, nav, leave, bars, waiting] = ["main", "nav", "#leave", "#bars", "#waiting"].map((each) => document.querySelector(each));
let [shown, drawn] = [new AbortController(), null];
const viewName = () => location.hash.split("?")[0];

function signIn() {
  const field = h("input", { type: "password", required: true, autocomplete: "off", ariaLabel: "Token", placeholder: "Token" });
  function onsubmit(event) {
    event.preventDefault();
    token.set(field.value.trim());
    complain(null);
    sync();
  }
  return h("section", h("h2", "Sign in"), note("Ask whoever runs this service for a token. It showed two at its first start."),
    h("form.stack", { onsubmit }, field, h("button.main", "Sign in")));
}

async function show() {
  shown.abort();
  const { signal } = (shown = new AbortController());
  const [{ tab, name }, { scroll = 0 }] = [address(), place()];
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  const view = !state.about ? signIn : name ? person : Object.hasOwn(VIEWS, tab) ? VIEWS[tab] : identify;
  const content = await view(signal);
  if (signal.aborted) return;
  fill(main, content);
  scrollTo(0, scroll);
  drawn = viewName();
}

function drawHeader() {
  const { about } = state;
  const isNew = nav.hidden !== !about;
  nav.hidden = leave.hidden = !about;
  document.body.className = about?.role ?? "";
  leave.textContent = `Sign out (${about?.token})`;
  waiting.textContent = about?.waiting || "";
  if (isNew) show();
}

function drawBars() {
  const { isDown, problem, notice } = state;
  const dismiss = (key) => h("button", { ariaLabel: "Dismiss", onclick: () => update({ [key]: null }) }, "×");
  fill(bars,
    isDown && h(".bad", h("p", { role: "alert" }, "The service cannot be reached. The page will come back by itself.")),
    problem && !isDown && h(".bad", h("p", { role: "alert" }, sentence(problem)), dismiss("problem")),
    notice && h(".good", h("p", { role: "status" }, notice.text), notice.undo && button("", "Undo", notice.undo), dismiss("notice")));
}

history.scrollRestoration = "manual";
for (const kind of ["click", "scrollend"]) addEventListener(kind, () => drawn === viewName() && remember({ scroll: scrollY }), true);
addEventListener("hashchange", () => {
  update({ problem: null, notice: null });
  show();
});
on("about", drawHeader);
on("isDown problem notice", drawBars);
// So that nobody stays on the screen after they have been erased.
on("forgotten", () => document.querySelector("dialog")?.close());
leave.onclick = () => signOut();

await sync();
if (!state.about) show();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  await sync();
}
