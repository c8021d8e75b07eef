// The photos and clips that were dropped, and what the service says of them.
// A probe is { id, files, body, scenes, answer, review, seen, settled, error, isBusy, asked }.
import { get, named, request, unlessGone } from "./api.js";
import { on, state, sync, update } from "./state.js";

const CANDIDATES = 3, TYPING_MILLISECONDS = 600;
let [lastId, queue] = [0, Promise.resolve()];

const current = (id) => state.probes.find((each) => each.id === id);

export function change({ id }, values) {
  update({ probes: state.probes.map((each) => (each.id === id ? { ...each, ...values } : each)) });
}

export async function send({ files, body }, action, fields) {
  const limit = state.about.limits.upload_bytes;
  if (files.reduce((sum, file) => sum + file.size, 0) > limit) throw new Error(`That is over the limit of ${limit / 1e6} MB.`);
  const form = new FormData();
  for (const file of files) form.append("files", file);
  for (const [key, value] of Object.entries({ ...state.hints, body: body ?? "", ...fields })) form.append(key, value);
  return (await request(action, { method: "POST", body: form })).json();
}

const reviewOf = (answer) => answer?.review && unlessGone(get(`reviews/${answer.review}`));

async function answered(probe) {
  const fields = { top: CANDIDATES, picture: true, review: state.about.role === "admin" };
  try {
    const answer = await send(probe, "identify", fields);
    return { answer, review: await reviewOf(answer), error: null };
  } catch (error) {
    return error.scenes?.length ? { scenes: error.scenes, error: null } : { answer: null, error };
  }
}

// One at a time, so that a folder of photos leaves the browser a connection for everything else.
export function ask(probe, values = {}, pause = null) {
  const asked = {};
  change(probe, { ...values, asked, isBusy: true, seen: null, settled: null });
  queue = queue.then(async () => {
    await pause;
    const isLatest = () => current(probe.id)?.asked === asked;
    const result = isLatest() && (await answered(current(probe.id)));
    if (isLatest()) change(probe, { ...result, isBusy: false });
  });
}

export function begin(groups) {
  update({ dropped: [], probes: groups.map((files) => ({ id: ++lastId, files })) });
  state.probes.forEach((probe) => ask(probe));
}

// With other hints, once the user has stopped typing. Until then no verdict can be given.
export function askAgain() {
  const [pause, { hints }] = [new Promise((resolve) => setTimeout(resolve, TYPING_MILLISECONDS)), state];
  state.probes.filter((probe) => !probe.settled).forEach((probe) => ask(probe, {}, pause));
  queue.then(() => state.probes.length && state.hints === hints && sync(true));
}

// A probe is sent again only if it met an outage, or names someone who is no longer called so.
async function bringUpToDate(probe) {
  const { answer, seen, settled, error } = probe;
  const names = settled ? [settled.name] : [...Object.keys(answer?.offered ?? {}), ...(seen?.sightings ?? []).map((each) => each.identity)];
  const found = await Promise.all([...new Set(names)].map((name) => unlessGone(request(`portraits/${named(name)}`))));
  const review = await reviewOf(answer);
  if (current(probe.id)?.asked !== probe.asked) return;
  if (error?.isOutage || found.includes(null)) ask(probe, { answer: null });
  else if (JSON.stringify(review) !== JSON.stringify(probe.review)) change(probe, { review });
}

on("version", () => state.probes.filter((probe) => !probe.isBusy).forEach((probe) => bringUpToDate(probe).catch(() => {})));
