// Who passed which camera and when, and the site's summary.
import { SPAN, filterForm, filtersToSend } from "./address.js";
import { get, request, withQuery } from "./api.js";
import { button, cells, h, linkTo, table } from "./dom.js";
import { picture } from "./pictures.js";
import { paged, region } from "./regions.js";
import { stay, when, zone } from "./words.js";

async function page(after) {
  const found = await get("visits", { ...filtersToSend(), after });
  return { items: found.visits.map((each) => cells([picture(each.id), linkTo(each.person), each.camera, [when(each.start), h(".note", `for ${stay(each)}`)]])), next: found.next };
}

async function download() {
  const href = URL.createObjectURL(await (await request(withQuery("visits.csv", { ...filtersToSend(), zone }))).blob());
  h("a", { href, download: "visits.csv" }).click();
  URL.revokeObjectURL(href);
}

export async function visits(signal) {
  const wrap = (rows) => table(["Picture", "Who", "Camera", "When"], rows);
  const { element, refresh } = await region(() => paged({ list: h("tbody"), page, wrap, empty: "No visits.", label: "Later" }), signal);
  const fields = { person: { label: "Person" }, camera: { label: "Camera" }, ...SPAN };
  return h("section", h(".row", h("h2", "Visits"), button("", "Download CSV", download)), filterForm(fields, "Show", refresh), element);
}

// The service draws the plots, as it does for reports. It escapes all names, and no script in them could run.
async function plots() {
  const response = await request(withQuery("summary/plots", { ...filtersToSend(), zone }));
  return [...new DOMParser().parseFromString(await response.text(), "text/html").body.children];
}

export async function summary(signal) {
  const { element, refresh } = await region(plots, signal);
  return [h("section", h("h2", "Summary"), filterForm(SPAN, "Show", refresh)), element];
}
