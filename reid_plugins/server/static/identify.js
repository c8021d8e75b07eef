// Drop in photos or a clip, and see who they may show.
import { answerTo } from "./answer.js";
import { button, fill, h, note, select } from "./dom.js";
import { askAgain, begin } from "./probes.js";
import { on, state, update } from "./state.js";

const KINDS = { crop: "Whole person", face: "Face", silhouette: "Silhouettes" };

function hintFields() {
  const hint = (key) => ({ target }) => {
    update({ hints: { ...state.hints, [key]: target.value.trim() } });
    askAgain();
  };
  return h(".row",
    h("input", { placeholder: "Camera (optional)", ariaLabel: "Camera", value: state.hints.camera, oninput: hint("camera") }),
    select({ ariaLabel: "What it shows", onchange: hint("kind") }, KINDS, state.hints.kind));
}

function dropZone(take) {
  const input = h("input", { type: "file", multiple: true });
  const zone = h("label.drop", input, h("b", "Drop photos or a clip here"), ", or choose them",
    note(`Up to ${state.about.limits.upload_bytes / 1e6} MB.`));
  input.onchange = () => { take([...input.files]); input.value = ""; };
  zone.ondragover = (event) => { event.preventDefault(); zone.classList.add("over"); };
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => { event.preventDefault(); zone.classList.remove("over"); take([...event.dataTransfer.files]); };
  return zone;
}

const oneOrSeveral = (files) => h("section", h("h2", `Do these ${files.length} files show one person?`),
  h(".row", button(".main", "No, answer for each", () => begin(files.map((file) => [file]))),
    button("", "Yes, take them together", () => begin([files]))));

export function identify(signal) {
  const [results, cards] = [h(".results", { ariaLive: "polite" }), new WeakMap()];
  let isAwaited = false;

  function take(files) {
    isAwaited = true;
    if (files.length > 1) update({ dropped: files, probes: [] });
    else if (files.length) begin([files]);
  }

  function draw() {
    for (const probe of state.probes) if (!cards.has(probe)) cards.set(probe, answerTo(probe, () => { isAwaited = true; }));
    fill(results, state.dropped.length > 0 && oneOrSeveral(state.dropped), state.probes.map((probe) => cards.get(probe)));
    if (!isAwaited || state.probes[0]?.isBusy !== false) return;
    // On a phone the answer is below the screen.
    isAwaited = false;
    (results.querySelector(".answer") ?? results).scrollIntoView({ block: "nearest" });
  }

  on("probes dropped", draw, signal);
  draw();
  return [h("section", dropZone(take), hintFields()), results];
}
