// One person: their route and their sightings, and naming, merging, splitting and erasing them.
import { address, replaceWithPerson } from "./address.js";
import { get, isAnonymous, named, post, request, unlessGone } from "./api.js";
import { button, dialog, h, linkTo, note, styled } from "./dom.js";
import { askName, lookUp, merge, rename } from "./naming.js";
import { picture } from "./pictures.js";
import { region } from "./regions.js";
import { done } from "./state.js";
import { counted, stay, when } from "./words.js";

const MOST_STOPS = 200;

// With a set of `ticked` ids, each can be chosen.
export function sightings(list, ticked) {
  const tick = ({ id, source }) => h("input.admin", {
    type: "checkbox", checked: ticked.has(id), ariaLabel: `Choose ${source}`,
    onchange: ({ target }) => ticked[target.checked ? "add" : "delete"](id),
  });
  const tiles = new Map(list.map((seen) => [seen,
    h("label.tile", { tabIndex: -1, title: seen.source }, picture(seen.id),
      seen.identity && linkTo(seen.identity), h("span.note", seen.camera), h("span.note", when(seen.time)), ticked && tick(seen))]));
  const times = list.map((seen) => Date.parse(seen.time)).sort((a, b) => a - b);
  const [first, last] = [times[0], times.at(-1)];
  const mark = (seen) => styled(
    h("button", { title: when(seen.time), ariaLabel: when(seen.time), onclick: () => tiles.get(seen).focus() }),
    { left: `${last > first ? (100 * (Date.parse(seen.time) - first)) / (last - first) : 50}%` });
  const lanes = [...Map.groupBy(list, (seen) => seen.camera ?? "no camera")]
    .map(([camera, own]) => [h("span", camera), h(".lane", own.map(mark))]);
  const ends = h(".ends.note", h("span", when(first)), last > first && h("span", when(last)));
  return [h(".timeline", lanes, ends), h(".grid.sightings", [...tiles.values()])];
}

function route(stops) {
  const tiles = stops.map((stop, place) => [stop, place + 1]).slice(-MOST_STOPS).map(([stop, number]) =>
    h(".tile", picture(stop.sightings[0]), h("b", `${number}. ${stop.camera}`), h("span.note", when(stop.start)), h("span.note", `for ${stay(stop)}`)));
  return h("section", h("h3", "Route"), stops.length > MOST_STOPS && note(`The latest ${MOST_STOPS} of ${stops.length} stops.`), h(".grid.route", tiles));
}

const unmerge = (name) => async () => {
  const back = await (await post("unmerge", { name })).json();
  await done(`${back.name} is apart from ${name} again.`);
};

async function mergeWith(own, other) {
  const names = await merge(own, other);
  if (!names) return;
  replaceWithPerson(names.kept);
  await done(`Merged ${names.gone} into ${names.kept}.`, unmerge(names.kept));
}

function actions(own, ticked) {
  const { name, observations } = own;
  const leaveFor = (other, text) => { replaceWithPerson(other); return done(text); };
  return [
    button(".admin", "Name…", async () => {
      const wanted = await askName(`What is ${name} to be called?`, "Save", { value: isAnonymous(name) ? "" : name });
      if (!wanted) return;
      const namesake = await unlessGone(get(`people/${named(wanted)}`));
      if (namesake && namesake.name !== name) await mergeWith(own, namesake);
      else await rename(name, wanted).then(() => leaveFor(wanted));
    }),
    button(".admin", "Merge…", async () => {
      const wanted = await askName(`Who else is ${name}?`, "Compare", { suggest: "all", except: name });
      const other = wanted && (await lookUp(wanted, name));
      if (wanted && (other?.name ?? name) === name) throw new Error(`Nobody else is called ${wanted}.`);
      if (other) await mergeWith(own, other);
    }),
    button(".admin", "Split…", async () => {
      const chosen = observations.map(({ id }) => id).filter((id) => ticked.has(id));
      if (!chosen.length) throw new Error("First tick the sightings that show someone else.");
      const other = await askName(`Who is in the ${counted(chosen.length, "ticked sighting")}?`, "Split");
      if (other) await post("split", { name, sightings: chosen, new_name: other }).then(() => leaveFor(other));
    }),
    button(".admin.danger", "Forget…", async () => {
      const question = `Erase ${name}, their ${counted(observations.length, "sighting")}, and any anonymous id that may be them, for good?`;
      if (!(await dialog(question, "Erase"))) return;
      const { headers } = await request(`people/${named(name)}`, { method: "DELETE" });
      await leaveFor(null, `Erased ${headers.get("X-Erased")}.`);
    }),
  ];
}

export async function person(signal) {
  const [{ name }, ticked] = [address(), new Set()];
  async function load() {
    const found = await unlessGone(Promise.all([get(`people/${named(name)}`), get(`routes/${named(name)}`)]));
    if (!found) return h("section", h("h2", "Not here"), note("This person has been renamed, merged or erased."));
    const [own, stops] = found;
    const merged = own.merged.length > 0 &&
      h(".row", note(`Merged in: ${own.merged.join(", ")}.`), button(".admin", own.merged.length > 1 ? `Undo the merge of ${own.merged[0]}` : "Undo the merge", unmerge(name)));
    return [h("section", h(".row", h("h2", name), actions(own, ticked)), merged), stops.length > 0 && route(stops),
      h("section", h("h3", counted(own.observations.length, "sighting")), sightings(own.observations, ticked))];
  }
  return (await region(load, signal)).element;
}
