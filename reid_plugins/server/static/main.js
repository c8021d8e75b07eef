// Signing in, and choosing the view by the address.
import { get, token } from "./api.js";
import { complain, h } from "./dom.js";
import { review } from "./evidence.js";
import { audit, live } from "./following.js";
import { identify } from "./identify.js";
import { people, person } from "./people.js";
import { visits } from "./visits.js";

const POLL_MILLISECONDS = 1000;
const [main, nav, leave] = ["main", "nav", "#leave"].map((each) => document.querySelector(each));
let shown = new AbortController();

function signIn() {
  const field = h("input", { type: "password", required: true, autocomplete: "off", ariaLabel: "Token", placeholder: "Token" });
  const onsubmit = (event) => { event.preventDefault(); token.set(field.value.trim()); show(); };
  return h("section", h("h2", "Sign in"),
    h("p.note", "`reid serve` showed two tokens at its first start; `reid tokens add NAME` makes another."),
    h("form.stack", { onsubmit }, field, h("button.main", "Sign in")));
}

// So that nobody stays on the screen after they have been erased.
async function showAnewWhenChanged(key, before, signal) {
  while (!signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    const now = signal.aborted ? before : await get("about").catch(() => before);
    if (now[key] !== before[key] && !signal.aborted) {
      document.querySelector("dialog")?.close();
      show();
    }
  }
}

async function view(signal) {
  if (!token.get()) return signIn();
  const about = await get("about");
  const [tab, name] = (location.hash.slice(1) || "identify").split(/\/(.*)/s);
  // Live holds rows for as long as it is open; the other views would lose the operator's place.
  showAnewWhenChanged(tab === "live" ? "erased" : "forgotten", about, signal);
  document.body.className = about.role;
  leave.textContent = `Sign out (${about.token})`;
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  if (tab === "people") return name ? person(decodeURIComponent(name)) : people();
  if (tab === "visits") return visits(new URLSearchParams(name));
  if (tab === "review") return review();
  if (tab === "live") return live(signal);
  return tab === "audit" ? audit() : identify(about);
}

async function show() {
  shown.abort();
  const { signal } = (shown = new AbortController());
  complain(null);
  const content = await view(signal).catch((error) => {
    complain(error.status === 401 ? new Error("That token is not valid.") : error);
    if (error.status === 401) token.drop();
    return token.get() ? [] : signIn();
  });
  if (signal.aborted) return;
  nav.hidden = leave.hidden = !token.get();
  main.replaceChildren(...[content].flat());
}

leave.onclick = () => { token.drop(); show(); };
addEventListener("hashchange", show);
show();
