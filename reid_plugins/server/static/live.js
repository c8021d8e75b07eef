// What the cameras see now: a row for each track, and for each photo that was named or enrolled.
import { request } from "./api.js";
import { cells, h, linkTo, table } from "./dom.js";
import { picture, portrait } from "./pictures.js";
import { on } from "./state.js";
import { howLong, percent, when } from "./words.js";

const MOST_ROWS = 200, RETRY_MILLISECONDS = 2000;

function row({ event, track, time, camera, identity, probability, sighting, seconds }) {
  const image = sighting ? picture(sighting) : identity ? portrait(identity) : h(".picture");
  const what = !track ? event : ["left", "revised"].includes(event) ? `left after ${howLong(seconds)}` : "in view";
  const who = [identity ? linkTo(identity) : "Not known", identity && probability ? h(".note", `${percent(probability)} likely`) : null];
  return cells([image, who, camera, [when(time), h(".note", what)]]);
}

// Gives each batch of events as it comes, with their ids.
async function* batches(after, signal) {
  const reader = (await request(`events?after=${after}`, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done; ) {
    const messages = (rest + part.value).split("\n\n");
    rest = messages.pop();
    yield messages.map((each) => each.match(/^id: (\d+)\ndata: (.*)/)).filter(Boolean).map(([, id, data]) => ({ id, ...JSON.parse(data) }));
  }
}

async function follow(body, status, signal) {
  const rows = new Map();
  let last = 0;
  function show(event) {
    const [key, element] = [event.track ? JSON.stringify([event.camera, event.track, event.start]) : event.id, row(event)];
    if (rows.has(key) && event.event !== "appeared") rows.get(key).replaceWith(element);
    else body.prepend(element);
    rows.set(key, element);
    body.children[MOST_ROWS]?.remove();
    if (rows.size > MOST_ROWS) rows.delete(rows.keys().next().value);
    last = event.id;
  }
  body.replaceChildren();
  while (!signal.aborted) {
    try {
      for await (const events of batches(last, signal)) {
        Object.assign(status, { className: "tag match", textContent: "connected" });
        if (!signal.aborted) events.forEach(show);
      }
    } catch {
      // The stream is opened again, whatever ended it.
    }
    if (!signal.aborted) Object.assign(status, { className: "tag undecided", textContent: "reconnecting" });
    await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  }
}

export function live(signal) {
  const [body, status] = [h("tbody"), h("span.tag", "connecting")];
  let following = new AbortController();
  // The service gives the last hour's events with people's present names.
  function restart() {
    following.abort();
    following = new AbortController();
    follow(body, status, AbortSignal.any([signal, following.signal]));
  }
  on("version", restart, signal);
  restart();
  return h("section", h(".row", h("h2", "Live"), status), table(["Picture", "Who", "Camera", "When"], body));
}
