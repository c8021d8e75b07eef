// The audit log.
import { get } from "./api.js";
import { cells, h, linkTo, table } from "./dom.js";
import { paged, region } from "./regions.js";
import { when } from "./words.js";

const PAGE = 200;

async function page(before) {
  const entries = await get("audit", { limit: PAGE, before });
  const items = entries.map(({ time, actor, action, name, person, outcome }) =>
    cells([when(time), actor, action, name ? linkTo(name) : person && `erased person ${person}`, outcome]));
  return { items, next: entries.length === PAGE && entries.at(-1).id };
}

export async function audit(signal) {
  const wrap = (rows) => table(["Time", "Token", "Action", "About", "Outcome"], rows);
  const { element } = await region(() => paged({ list: h("tbody"), page, wrap, empty: "Nothing yet.", label: "Older" }), signal);
  return h("section", h("h2", "Audit log"), element);
}
