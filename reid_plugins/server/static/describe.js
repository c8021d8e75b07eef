// Search by description, for when there is no photo.
import { SPAN, filterForm, filtersToSend } from "./address.js";
import { get } from "./api.js";
import { h, note } from "./dom.js";
import { picture, tile } from "./pictures.js";
import { paged, region } from "./regions.js";
import { state } from "./state.js";
import { when } from "./words.js";

const PAGE = 24, MOST = 1000;

function found({ id, identity, camera, time, upper, lower, height }) {
  const looks = [upper && `${upper} top`, lower && `${lower} bottom`, height && `${Math.round(100 * height)} cm`];
  return tile(identity, picture(id), looks.filter(Boolean).join(", "), camera, when(time));
}

async function page(shown) {
  const top = Math.min(shown + PAGE, MOST);
  const best = await get("search", { ...filtersToSend(), top });
  return { items: best.slice(shown ?? 0).map(found), next: best.length === top && top < MOST && top };
}

async function results() {
  const { upper, lower, height } = filtersToSend();
  if (!(upper || lower || height)) return note("Choose a colour, or give a height.");
  const wrap = (list) => [note("The best fits come first, however poor. Light changes colours, so look further down too."), list];
  return paged({ list: h(".grid"), page, wrap, empty: "No sighting there has those colours in view, or a measured height." });
}

export async function describe(signal) {
  const options = Object.fromEntries([["", "any"], ...state.about.colours.map((colour) => [colour, colour])]);
  const fields = {
    upper: { label: "Top", options }, lower: { label: "Bottom", options },
    height: { label: "Height in cm", placeholder: "170-185", size: 8 }, camera: { label: "Camera", size: 10 }, ...SPAN,
  };
  const { element, refresh } = await region(results, signal);
  const search = () => refresh().then(() => element.querySelector(".tile")?.scrollIntoView({ block: "nearest" }));
  return h("section", h("h2", "Describe someone"), filterForm(fields, "Search", search), element);
}
