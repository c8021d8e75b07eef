// A view's filters live in the address and its place in the history entry, so that Back keeps both.
import { withQuery } from "./api.js";
import { h, select } from "./dom.js";

export function address() {
  const [, tab, name, query] = location.hash.match(/^#?([a-z]*)(?:\/([^?]*))?\??(.*)$/s);
  return { tab: tab || "identify", name: name && decodeURIComponent(name), filters: Object.fromEntries(new URLSearchParams(query)) };
}

export const place = () => history.state ?? {};
export const remember = (values) => history.replaceState({ ...place(), ...values }, "");
export const setFilters = (filters) => history.replaceState(null, "", withQuery(`#${address().tab}`, filters));

// Without a new history entry: the one that is left shows someone who is no longer there.
export function replaceWithPerson(name) {
  history.replaceState(null, "", name ? `#people/${encodeURIComponent(name)}` : "#people");
  dispatchEvent(new Event("hashchange"));
}

export const SPAN = { since: { label: "From", type: "datetime-local" }, until: { label: "Until", type: "datetime-local" } };

// The fields hold the operator's own time of day, and the service may be in another zone.
export function filtersToSend() {
  const { filters } = address();
  for (const name of Object.keys(SPAN).filter((each) => filters[each])) filters[name] = new Date(filters[name]).toJSON();
  return filters;
}

export function filterForm(fields, verb, refresh) {
  const { filters } = address();
  const inputs = Object.entries(fields).map(([name, { label, options, ...more }]) =>
    h("label", label, options ? select({ name, ariaLabel: label }, options, filters[name]) : h("input", { name, value: filters[name] ?? "", ...more })));
  function onsubmit(event) {
    event.preventDefault();
    setFilters(Object.fromEntries([...new FormData(event.target)].map(([name, value]) => [name, value.trim()])));
    refresh();
  }
  return h("form.row", { onsubmit }, inputs, h("button.main", verb));
}
