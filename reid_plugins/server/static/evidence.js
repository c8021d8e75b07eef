// Candidates with each cue's evidence, and the verdicts on them.
import { get, named, post } from "./api.js";
import { button, h, linkTo, picture, styled, when } from "./dom.js";

const signed = (value) => `${value > -0.05 ? "+" : "−"}${Math.abs(value).toFixed(1)}`;

function term([cue, { score, evidence }]) {
  const width = `${Math.min(Math.abs(evidence) * 8, evidence < 0 ? 30 : 70)}%`;
  const bar = styled(h(evidence < 0 ? "i.against" : "i"), { width });
  return [h("span", cue), h("span.bar", { title: `score ${score}` }, bar), h("span.number", signed(evidence))];
}

// `sighting` is the probe's id if it waits for a verdict on those who are `asked`.
export function candidates(list, sighting, asked = list) {
  const all = h(".candidates");
  const verdicts = (identity) => {
    const say = (verdict) => post(`reviews/${sighting}`, { identity, verdict });
    const row = h(".row.verdicts.admin",
      button(".main", "Confirm", async () => {
        await say("confirm");
        row.replaceWith(h(".row", h("span.tag.match", "confirmed")));
        all.querySelectorAll(".verdicts").forEach((other) => other.remove());
      }),
      button("", "Reject", async () => {
        await say("reject");
        row.replaceWith(h(".row", h("span.tag", "rejected")));
      }));
    return row;
  };
  all.append(...list.map((each) =>
    h(".candidate", picture(`portraits/${named(each.identity)}`),
      h(".terms", linkTo(each.identity), h("b.number", signed(each.evidence)),
        Object.entries(each.cues).map(term),
        sighting ? asked.includes(each) && verdicts(each.identity) : null))));
  return all;
}

export const explanation = () => h("p.note",
  "Evidence is the natural log of how much likelier the probe is this person than someone else. The cues add up.");

export async function review() {
  const waiting = await get("reviews");
  if (!waiting.length) return h("section", h("h2", "Nothing to review"), h("p.note", "Undecided matches wait here."));
  return waiting.map((each) =>
    h("section",
      h(".row", h("h2", each.source), h("span.note", [each.camera, when(each.time)].filter(Boolean).join(" · "))),
      h(".comparison", picture(`sightings/${each.sighting}/picture`), candidates(each.candidates, each.sighting))));
}
