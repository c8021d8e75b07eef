// All that the page knows beside its address. Views draw from it, and change it only by `update`.
import { request, token } from "./api.js";

const PATIENCE_MILLISECONDS = 10_000;
const blank = () => ({
  about: null, // What the service last said of the token and the gallery.
  isDown: false,
  version: 0, // Rises whenever what is on the screen may be out of date.
  forgotten: null, // Changes when someone has been erased on request.
  notice: null, // { text, undo }
  problem: null,
  hints: { camera: "", kind: "crop" },
  dropped: [], // Files of which the user has yet to say whether they show one person.
  probes: [],
});
export const state = blank();
const changes = new EventTarget();

export function update(values) {
  const changed = Object.keys(values).filter((key) => values[key] !== state[key]);
  Object.assign(state, values);
  for (const key of changed) changes.dispatchEvent(new Event(key));
}

export function on(keys, listener, signal) {
  for (const key of keys.split(" ")) changes.addEventListener(key, () => listener(), { signal });
}

export const complain = (error) => update({ problem: error?.message ?? null });

export function signOut(problem = null) {
  token.drop();
  update({ ...blank(), problem });
}

async function catchUp(hasActed) {
  if (!token.get()) return;
  try {
    const about = await (await request("about", { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) })).json();
    if (!token.get()) return;
    const isChanged = state.about && about.erased !== state.about.erased;
    if (about.forgotten !== state.forgotten) update({ forgotten: about.forgotten, probes: [], dropped: [] });
    if (isChanged || state.isDown) update({ notice: null, problem: null });
    update({ about, isDown: false, version: state.version + Boolean(hasActed || isChanged || state.isDown) });
  } catch (error) {
    if (error.status === 401) signOut("That token is not valid.");
    else update({ isDown: true });
  }
}

// One at a time, so that an old answer never follows a newer one.
let syncing = Promise.resolve();
export const sync = (hasActed = false) => (syncing = syncing.then(() => catchUp(hasActed)));

// After the user has changed the gallery: brings the screen up to date, and says what was done.
export async function done(text, undo) {
  await sync(true);
  update({ notice: text ? { text, undo } : null });
}
