// Drop in a photo or clip, and see who it may be.
import { isAnonymous, request } from "./api.js";
import { ask, button, complain, h, linkTo } from "./dom.js";
import { candidates, explanation } from "./evidence.js";
import { sightings } from "./people.js";

export function identify(about) {
  const camera = h("input", { placeholder: "Camera (optional)", ariaLabel: "Camera" });
  const kinds = { crop: "Whole person", face: "Face", silhouette: "Silhouettes" };
  const kind = h("select", { ariaLabel: "What it shows" }, Object.entries(kinds).map(([value, label]) => h("option", { value }, label)));
  const body = h("input", { placeholder: "Body, if several", ariaLabel: "Body", size: 14 });
  const input = h("input", { type: "file", multiple: true });
  const drop = h("label.drop", input, h("b", "Drop a photo or clip here"), ", or choose one",
    h("p.note", `Several pictures count as one walk. Up to ${about.limits.upload_bytes / 1e6} MB.`));
  const results = h(".results", { ariaLive: "polite" });

  async function take(files) {
    if (!files.length) return;
    const hints = { camera: camera.value, kind: kind.value, body: body.value };
    const send = async (action, more) => {
      const form = new FormData();
      for (const file of files) form.append("files", file);
      for (const [key, value] of Object.entries({ ...hints, ...more })) form.append(key, value);
      return (await request(action, { method: "POST", body: form })).json();
    };
    const waiting = h("section", h("p.note", "Working…"));
    complain(null);
    results.replaceChildren(waiting);
    try {
      if (files.reduce((sum, file) => sum + file.size, 0) > about.limits.upload_bytes) throw new Error("That is over the size limit.");
      waiting.replaceWith(answer(await send("identify", { top: 3, picture: true, review: about.role === "admin" }), send));
    } catch (error) {
      waiting.remove();
      complain(error);
    }
  }

  input.onchange = () => { take([...input.files]); input.value = ""; };
  drop.ondragover = (event) => { event.preventDefault(); drop.classList.add("over"); };
  drop.ondragleave = () => drop.classList.remove("over");
  drop.ondrop = (event) => { event.preventDefault(); drop.classList.remove("over"); take([...event.dataTransfer.files]); };
  return [h("section", drop, h(".row", camera, kind, body)), results];
}

function answer(match, send) {
  const verdict = match.identity ? `${match.identity}, probability ${match.probability.toFixed(2)}` : match.decision;
  const more = h(".more");
  const search = button("", "Where seen", async () => {
    const { match: { identity }, sightings: found } = await send("search", { top: 100 });
    const shown = identity ? found.filter((seen) => seen.identity === identity) : found.slice(0, 5);
    const note = h("p.note", identity ? `Seen as ${identity}:` : "No match. These are the most alike:");
    more.replaceChildren(...(shown.length ? [note, ...sightings(shown)] : [h("p.note", "No sighting resembles this.")]));
  });
  const enroll = button(".admin", "Enroll as…", async () => {
    const name = await ask("Who is this?", "Enroll", !match.identity || isAnonymous(match.identity) ? "" : match.identity);
    if (name) await send("enroll", { name, sequence: true }).then(() => more.replaceChildren("Enrolled as ", linkTo(name), "."));
  });
  const probe = match.picture && h("img.picture", { alt: "The probe", src: `data:image/jpeg;base64,${match.picture}` });
  const asked = match.candidates.filter((each, place) => each.evidence > 0 || !place);
  return h("section",
    h(".row", h("h2", match.source, " ", h(`span.tag.${match.decision}`, verdict)), search, enroll),
    match.reason && h("p.note", match.reason),
    h(".comparison", probe, candidates(match.candidates, match.review, asked)),
    h(".abstained.note", Object.entries(match.abstained).map(([cue, why]) => h("p", `No ${cue}: ${why}`))),
    explanation(), more);
}
