// The dialogs that ask for a name, and show whom it already belongs to.
import { get, isAnonymous, named, post, request, unlessGone } from "./api.js";
import { dialog, fill, h } from "./dom.js";
import { picture, portrait } from "./pictures.js";
import { counted } from "./words.js";

const SUGGESTED = 8, COMPARED = 6;
const isLike = (one, other) => !one.localeCompare(other, undefined, { sensitivity: "base" });

// `suggest` is "named", "all" or nothing; `except` is never suggested.
export async function askName(question, verb, { value = "", suggest, except } = {}) {
  const field = h("input", { name: "name", value, required: true, maxLength: 200, autocomplete: "off", ariaLabel: "Name" });
  const found = h(".grid");
  async function search() {
    const containing = field.value.trim();
    const kinds = suggest === "all" ? [true, false] : [true];
    const pages = await Promise.all(kinds.map((kind) => get("people", { containing, named: kind, limit: SUGGESTED + 1 })));
    const names = pages.flatMap((page) => page.people.map(({ name }) => name)).filter((name) => name !== except);
    const choose = (name) => () => { field.value = name; field.form.querySelector(".main").click(); };
    if (containing === field.value.trim()) fill(found, names.slice(0, SUGGESTED).map((name) => h("button.tile", { type: "button", onclick: choose(name) }, portrait(name), name)));
  }
  if (suggest) (field.oninput = () => search().catch(() => fill(found)))();
  return (await dialog(question, verb, field, found))?.name.trim();
}

// The person of this name, or of one that differs only in case or accents.
export async function lookUp(name, except) {
  const exact = await unlessGone(get(`people/${named(name)}`));
  const alike = exact ? null : (await get("people", { containing: name })).people.find((each) => each.name !== except && isLike(each.name, name));
  return alike ? get(`people/${named(alike.name)}`) : exact;
}

const side = (title, pictures, more) => h(".side", h("b", title), h(".row", pictures), more);
const sideOf = ({ name, observations }, more) =>
  side(name, observations.slice(-COMPARED).map(({ id }) => picture(id)), [h("span.note", counted(observations.length, "sighting")), more]);

// Gives { name, isKnown }, or nothing if the user backed out. `probePicture` makes an element.
export async function whoIsIt(probePicture, value) {
  const name = await askName("Who is this?", "Enroll", { value, suggest: "named" });
  const known = name && (await lookUp(name));
  if (!known) return name && { name, isKnown: false };
  const sides = h(".sides", side("This picture", probePicture()), sideOf(known));
  return (await dialog(`${known.name} is already in the gallery. Is it the same person?`, `Add to ${known.name}`, sides)) && { name: known.name, isKnown: true };
}

export const rename = (name, other) => request(`people/${named(name)}`, { method: "PATCH", json: { name: other } });

// Gives { kept, gone }, the two names, or nothing if the user backed out.
export async function merge(own, other) {
  const names = [own.name, other.name];
  const choices = names.every(isAnonymous) ? [other.name] : names.filter((name) => !isAnonymous(name));
  const choice = ({ name }) => choices.includes(name) &&
    h("label", h("input", { type: "radio", name: "kept", value: name, required: true, checked: choices.length === 1, ariaLabel: `Keep ${name}` }), " Keep this name");
  const said = await dialog("Are these one person?", "Merge", h(".sides", [own, other].map((each) => sideOf(each, choice(each)))));
  if (!said) return null;
  const gone = names.find((name) => name !== said.kept);
  await post("merge", { name: gone, into: said.kept });
  return { kept: said.kept, gone };
}
