// Candidates with each cue's evidence, and the verdicts on them.
import { post } from "./api.js";
import { button, h, linkTo, note, styled } from "./dom.js";
import { portrait } from "./pictures.js";
import { done } from "./state.js";
import { percent, sentence } from "./words.js";

const signed = (value) => `${value > -0.05 ? "+" : "−"}${Math.abs(value).toFixed(1)}`;

function term([cue, { score, evidence }]) {
  const width = `${Math.min(Math.abs(evidence) * 8, evidence < 0 ? 30 : 70)}%`;
  const bar = styled(h(evidence < 0 ? "i.against" : "i"), { width });
  return [h("span", cue), h("span.bar", { title: `score ${score}` }, bar), h("span.number", signed(evidence))];
}

function candidate({ identity, evidence, cues }, chance, selector, actions) {
  return h(`.candidate${selector}`, portrait(identity),
    h(".terms", linkTo(identity), h("b.number", signed(evidence)), chance !== undefined && h(".row", `${sentence(percent(chance))} likely`),
      Object.entries(cues).map(term), actions && h(".row.admin", actions)));
}

// Only a review has a `sighting`, and so takes verdicts.
export function candidates({ sighting, candidates: open, rejected = [], probabilities }, onConfirm = () => {}) {
  const say = (verdict, identity) => post(`reviews/${sighting}`, { identity, verdict });
  const undo = (names) => () => Promise.all(names.map((name) => say("undo", name))).then(() => done());
  const reject = (text, identity) => async () => {
    await say("reject", identity);
    await done(text, undo(identity ? [identity] : open.map((each) => each.identity)));
  };
  const confirm = (identity) => async () => {
    await say("confirm", identity);
    onConfirm(identity);
    await done(`Confirmed as ${identity}.`);
  };
  const draw = (each, ...rest) => candidate(each, new Map(Object.entries(probabilities)).get(each.identity), ...rest);
  const verdicts = ({ identity }) => [button(".main", "Confirm", confirm(identity)), button("", "Reject", reject(`Rejected ${identity}.`, identity))];
  return open.length + rejected.length > 0 && h(".choices",
    h(".candidates",
      open.map((each) => draw(each, "", sighting && verdicts(each))),
      rejected.map((each) => draw(each, ".rejected", [h("span.tag", "rejected"), button("", "Undo", undo([each.identity]))]))),
    h(".row", sighting && open.length > 0 && button(".admin", "None of these", reject("Rejected all the candidates.")),
      note("The numbers add up. Each 2.3 makes it ten times likelier to be this person than someone else.")));
}
