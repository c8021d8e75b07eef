// Everyone, and one person's sightings on a timeline.
import { get, isAnonymous, named, post, request } from "./api.js";
import { ask, button, complain, h, picture, styled, tell, when } from "./dom.js";

export async function people() {
  const filter = h("input", { type: "search", placeholder: "Find a name", ariaLabel: "Find a name" });
  const [grid, none] = [h(".grid"), h("p.note", "Nobody here.")];
  let next = null;
  const more = button("", "More", () => load(next));

  async function load(after) {
    const containing = filter.value;
    const page = await get(`people?${new URLSearchParams({ containing, after, limit: 60 })}`);
    if (containing !== filter.value) return;
    grid[after ? "append" : "replaceChildren"](...page.people.map((person) =>
      h("a.tile", { href: `#people/${encodeURIComponent(person.name)}` },
        picture(`portraits/${named(person.name)}`), h("b", person.name),
        h("span.note", `seen ${person.observations}×`))));
    [next, more.hidden, none.hidden] = [page.next, !page.next, grid.children.length > 0];
  }

  filter.oninput = () => load("").catch(complain);
  await load("");
  return h("section", h(".row", h("h2", "People"), filter), grid, none, more);
}

export function sightings(list, choosable = false) {
  const tiles = new Map(list.map((seen) => [seen,
    h("label.tile", { tabIndex: -1, title: seen.source }, picture(`sightings/${seen.id}/picture`),
      seen.identity && h("b", seen.identity), h("span.note", seen.camera), h("span.note", when(seen.time)),
      choosable && h("input.admin", { type: "checkbox", value: seen.id, ariaLabel: `Choose ${seen.source}` }))]));
  const times = list.map((seen) => Date.parse(seen.time)).sort((a, b) => a - b);
  const [first, last] = [times[0], times.at(-1)];
  const mark = (seen) => styled(
    h("button", { title: when(seen.time), ariaLabel: when(seen.time), onclick: () => tiles.get(seen).focus() }),
    { left: `${last > first ? (100 * (Date.parse(seen.time) - first)) / (last - first) : 50}%` });
  const lanes = [...Map.groupBy(list, (seen) => seen.camera ?? "no camera")]
    .map(([camera, own]) => [h("span", camera), h(".lane", own.map(mark))]);
  const ends = h(".ends.note", h("span", when(first)), last > first && h("span", when(last)));
  return [h(".timeline", lanes, ends), h(".grid", [...tiles.values()])];
}

export async function person(name) {
  const { observations } = await get(`people/${named(name)}`);
  const show = (other) => {
    if (other === name) dispatchEvent(new Event("hashchange"));
    else location.hash = other ? `people/${encodeURIComponent(other)}` : "people";
  };
  const actions = [
    button(".admin", "Name…", async () => {
      const other = await ask(`What is ${name} to be called?`, "Save", isAnonymous(name) ? "" : name);
      if (other) await request(`people/${named(name)}`, { method: "PATCH", json: { name: other } }).then(() => show(other));
    }),
    button(".admin", "Merge…", async () => {
      const into = await ask(`Whose are all of ${name}'s sightings?`, "Merge", "");
      if (into) await post("merge", { name, into }).then(() => show(isAnonymous(into) && !isAnonymous(name) ? name : into));
    }),
    button(".admin", "Split…", async () => {
      const chosen = [...section.querySelectorAll(":checked")].map((box) => Number(box.value));
      if (!chosen.length) throw new Error("First tick the sightings that show someone else.");
      const other = await ask(`Who is in the ${chosen.length} ticked sighting(s)?`, "Split", "");
      if (other) await post("split", { name, sightings: chosen, new_name: other }).then(() => show(other));
    }),
    button(".admin.danger", "Forget…", async () => {
      if (await ask(`Erase ${name}, their ${observations.length} sighting(s), and any anonymous id that may be them, for good?`, "Erase")) {
        const { headers } = await request(`people/${named(name)}`, { method: "DELETE" });
        tell(`Erased ${headers.get("X-Erased")}.`);
        show(null);
      }
    }),
  ];
  const section = h("section", h(".row", h("h2", name), actions), sightings(observations, true));
  return section;
}
