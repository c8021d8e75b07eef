// Who passed which camera, and when. The filters live in the address, so that Back keeps them.
import { get } from "./api.js";
import { button, cells, complain, h, linkTo, picture, table, when } from "./dom.js";

const FIELDS = { person: ["Person", "text"], camera: ["Camera", "text"], since: ["From", "datetime-local"], until: ["Until", "datetime-local"] };

function form(filters) {
  const fields = Object.entries(FIELDS).map(([name, [label, type]]) =>
    h("label", label, h("input", { name, type, value: filters.get(name) ?? "" })));
  function onsubmit(event) {
    event.preventDefault();
    location.hash = `visits/${new URLSearchParams([...new FormData(event.target)].filter(([, value]) => value.trim()))}`;
  }
  return h("form.row", { onsubmit }, fields, h("button.main", "Show"));
}

export async function visits(filters) {
  const [rows, none, query] = [h("tbody"), h("p.note", { hidden: true }, "No visits."), new URLSearchParams(filters)];
  const more = Object.assign(button("", "Later", load), { hidden: true });
  // The fields hold the operator's own time of day, and the service may be in another zone.
  for (const name of ["since", "until"].filter((each) => filters.has(each))) query.set(name, new Date(filters.get(name)).toJSON());

  async function load() {
    const page = await get(`visits?${query}`);
    rows.append(...page.visits.map((each) => cells([picture(`sightings/${each.id}/picture`), linkTo(each.person),
      each.camera, when(each.start), `${Math.round((new Date(each.end) - new Date(each.start)) / 1000)} s`])));
    query.set("after", page.next);
    [more.hidden, none.hidden] = [!page.next, rows.children.length > 0];
  }

  await load().catch(complain);
  return h("section", h("h2", "Visits"), form(filters), table(["Picture", "Who", "Camera", "From", "Stay"], rows), none, more);
}
