// Live events and the audit log.
import { get, request } from "./api.js";
import { button, cells, h, linkTo, table, when } from "./dom.js";

const MOST_ROWS = 200;

export function live(signal) {
  const [rows, state] = [h("tbody"), h("span.tag")];
  let last = 0;

  async function follow() {
    const response = await request(`events?after=${last}`, { signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    [state.className, state.textContent] = ["tag match", "connected"];
    for (let rest = "", part; !(part = await reader.read()).done; ) {
      const messages = (rest + part.value).split("\n\n");
      rest = messages.pop();
      for (const [, id, data] of messages.map((each) => each.match(/^id: (\d+)\ndata: (.*)/)).filter(Boolean)) {
        const event = JSON.parse(data);
        last = id;
        rows.prepend(cells([when(event.time), event.camera, event.track, event.event,
          event.identity && linkTo(event.identity), event.probability?.toFixed(2)]));
        rows.children[MOST_ROWS]?.remove();
      }
    }
  }

  (async () => {
    while (!signal.aborted) {
      await follow().catch(() => {});
      [state.className, state.textContent] = ["tag undecided", "reconnecting"];
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  })();
  return h("section", h(".row", h("h2", "Live"), state), table(["Time", "Camera", "Track", "Event", "Who", "Probability"], rows));
}

export async function audit() {
  const rows = h("tbody");
  let query = "";
  const more = button("", "Older", load);

  async function load() {
    const entries = await get(`audit?limit=${MOST_ROWS}${query}`);
    rows.append(...entries.map((entry) => cells([when(entry.time), entry.actor, entry.action,
      entry.name ? linkTo(entry.name) : entry.person && `erased person ${entry.person}`, entry.outcome])));
    [query, more.hidden] = [`&before=${entries.at(-1)?.id}`, entries.length < MOST_ROWS];
  }

  await load();
  return h("section", h("h2", "Audit log"), table(["Time", "Token", "Action", "About", "Outcome"], rows), more);
}
