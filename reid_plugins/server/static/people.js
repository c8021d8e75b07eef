// Everyone: those with a name first, and then the anonymous.
import { address, setFilters } from "./address.js";
import { get } from "./api.js";
import { h, select } from "./dom.js";
import { portrait, tile } from "./pictures.js";
import { paged, region } from "./regions.js";

const PAGE = 60;
const SHOWN = { "": "Everyone", named: "With a name", anonymous: "Anonymous" };

function group(kind) {
  const { containing, only } = address().filters;
  async function page(after) {
    const found = await get("people", { containing, named: kind === "named", after, limit: PAGE });
    return { items: found.people.map(({ name, observations }) => tile(name, portrait(name), `seen ${observations}×`)), next: found.next };
  }
  if (only && only !== kind) return null;
  return paged({ key: kind, list: h(".grid"), page, empty: "Nobody." }).then((list) => [h("h3", SHOWN[kind]), list]);
}

export async function people(signal) {
  const { element, refresh } = await region(() => Promise.all(["named", "anonymous"].map(group)), signal);
  const { containing = "", only } = address().filters;
  function oninput() {
    setFilters({ containing: search.value, only: kind.value });
    refresh();
  }
  const search = h("input", { type: "search", placeholder: "Find a name", ariaLabel: "Find a name", value: containing, oninput });
  const kind = select({ ariaLabel: "Show", oninput }, SHOWN, only);
  return h("section", h(".row", h("h2", "People"), search, kind), element);
}
