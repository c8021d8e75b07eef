// The queue of undecided sightings.
import { address } from "./address.js";
import { post, request, withQuery } from "./api.js";
import { button, h, note } from "./dom.js";
import { candidates } from "./evidence.js";
import { rename, whoIsIt } from "./naming.js";
import { picture } from "./pictures.js";
import { paged, region } from "./regions.js";
import { done, on, state } from "./state.js";
import { when } from "./words.js";

const PAGE = 20;

function card(waiting) {
  const { sighting, identity, source, camera, time } = waiting;
  const name = button(".admin", "Someone else…", async () => {
    const who = await whoIsIt(() => picture(sighting));
    if (!who) return;
    await (who.isKnown ? post("merge", { name: identity, into: who.name }) : rename(identity, who.name));
    await done(`Enrolled as ${who.name}.`);
  });
  return h("section", h(".row", h("h2", source), note([camera, when(time)].filter(Boolean).join(" · ")), name),
    h(".comparison", picture(sighting), candidates(waiting)));
}

export async function review(signal) {
  const rejected = "rejected" in address().filters;
  const heading = h("h2");
  let total;
  async function page(before) {
    const response = await request(withQuery("reviews", { limit: PAGE + 1, before, rejected }));
    const found = await response.json();
    total = Number(response.headers.get("X-Total-Count"));
    heading.textContent = rejected ? `${total} turned down` : total ? `${total} to review` : "Nothing to review";
    return { items: found.slice(0, PAGE).map(card), next: found.length > PAGE && found[PAGE - 1].sighting };
  }
  const { element, refresh } = await region(() => paged({ list: h(".cards"), page, label: "Older" }), signal);
  // Newcomers would move a card from under the reviewer's hand, so they wait to be asked for.
  const newer = Object.assign(button("", "Show the new ones", () => refresh().then(offerNewer)), { hidden: true });
  function offerNewer() {
    const isBehind = !rejected && state.about && state.about.waiting !== total;
    newer.hidden = !(isBehind && total && state.about.waiting > total);
    if (isBehind && (!total || state.about.waiting < total)) refresh();
  }
  on("about", offerNewer, signal);
  const other = h("a", { href: rejected ? "#review" : "#review?rejected" }, rejected ? "To review" : "Turned down");
  return [h("section", h(".row", heading, newer, other)), element];
}
