// What the page says of one probe, and what the user can do with it.
import { isAnonymous } from "./api.js";
import { button, h, linkTo, note, styled } from "./dom.js";
import { candidates } from "./evidence.js";
import { whoIsIt } from "./naming.js";
import { sightings } from "./person.js";
import { jpeg } from "./pictures.js";
import { ask, change, send } from "./probes.js";
import { done } from "./state.js";
import { percent, sentence } from "./words.js";

export function answerTo(probe, onPick) {
  const { files, scenes, answer, error, isBusy } = probe;
  const title = files.length > 1 ? `${files.length} files together` : files[0].name;
  return h("section", { ariaBusy: Boolean(isBusy) },
    h(".row", h("h2", title), isBusy && note("Working…")),
    scenes && [h("p", "Choose one of the people in it."), h(".scenes", scenes.map((scene) => picker(probe, scene, onPick)))],
    error && h("p.error", { role: "alert" }, error.message),
    answer && h(".answer", { inert: Boolean(isBusy) }, verdict(probe)));
}

function picker(probe, { picture, boxes, time }, onPick) {
  // The small ones last, so that none lies under a larger one.
  const outlines = Object.entries(boxes).sort(([, a], [, b]) => (b?.[3] ?? 0) - (a?.[3] ?? 0)).map(([body, box]) => {
    const onclick = () => { ask(probe, { body, answer: null }); onPick(); };
    const outline = h(`button${box ? ".outline" : ""}`, { ariaLabel: `Person ${body}`, ariaPressed: body === probe.body, onclick }, h("span", body));
    const [left, top, width, height] = (box ?? []).map((share) => `${100 * share}%`);
    return styled(outline, { left, top, width, height });
  });
  return h("figure", h(".scene", jpeg("", picture, "The scene"), outlines), time !== null && h("figcaption", `At ${time.toFixed(1)} s`));
}

function headline({ decision, identity, probability }, { candidates: [first], rejected = [] }) {
  if (identity) return [`This is ${isAnonymous(identity) ? "someone seen before: " : ""}`, linkTo(identity), ` (${percent(probability)} likely).`];
  if (decision === "unknown") return "Not recognised.";
  if (rejected.length) return first ? `Not sure. It may still be ${first.identity}.` : "It is none of the candidates.";
  return `Not sure. ${first ? `It may be ${first.identity}` : "Nothing points to anyone in the gallery"} (${percent(probability)} likely).`;
}

function verdict(probe) {
  const { answer, review, seen, settled } = probe;
  const picture = () => jpeg(".picture", answer.picture, "The probe");
  if (settled) return h(".comparison", picture(), h("p", `${settled.how} as `, linkTo(settled.name), "."));
  const search = button("", "Where seen", async () => change(probe, { seen: await whereSeen(probe) }));
  const enroll = button(".admin", "Enroll as…", async () => {
    const who = await whoIsIt(picture, !answer.identity || isAnonymous(answer.identity) ? "" : answer.identity);
    if (!who) return;
    await send(probe, "enroll", { name: who.name, sequence: true });
    change(probe, { settled: { how: "Enrolled", name: who.name } });
    await done();
  });
  const offer = review || { candidates: answer.candidates.filter((each) => Object.hasOwn(answer.offered, each.identity)), probabilities: answer.offered };
  const onConfirm = (name) => change(probe, { settled: { how: "Confirmed", name } });
  return [
    h(".row", h("span.tag." + answer.decision, answer.decision), h("p.headline", headline(answer, offer))),
    answer.reason && note(answer.reason),
    answer.review && !review && note("It no longer waits in Review."),
    h(".comparison", picture(), candidates(offer, onConfirm)),
    h(".row", search, enroll),
    h("details.note", h("summary", "What could not be used"), Object.entries(answer.abstained).map(([cue, why]) => h("p", `${sentence(cue)}: ${why}.`))),
    seen && [note(seen.text), seen.sightings.length > 0 && sightings(seen.sightings)],
  ];
}

async function whereSeen(probe) {
  const { match: { identity }, sightings: found } = await send(probe, "search", { top: 100 });
  if (identity) return { text: `Seen as ${identity}:`, sightings: found.filter((each) => each.identity === identity) };
  const alike = found.filter((each) => each.evidence > 0).slice(0, 5);
  return { text: alike.length ? "No match. These are the most alike:" : "No sighting resembles this.", sightings: alike };
}
