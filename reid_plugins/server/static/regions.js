// The parts of a view that show the gallery. Each loads anew when that changes, or comes back.
import { place, remember } from "./address.js";
import { button, fill, h, note } from "./dom.js";
import { on } from "./state.js";
import { sentence } from "./words.js";

// A view waits this long for its content, so that it opens at the place where it was left.
const PATIENCE_MILLISECONDS = 1500;

export async function region(load, signal) {
  const element = h(".region", note("Loading…"));
  let turns = 0;
  async function refresh() {
    const turn = ++turns;
    const content = await load().catch((error) => !error.isOutage && h("p.error", { role: "alert" }, sentence(error.message)));
    if (turn === turns) fill(element, content);
  }
  on("version", refresh, signal);
  await Promise.race([refresh(), new Promise((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS))]);
  return { element, refresh };
}

// `page(cursor)` gives { items, next }, the items as elements. It opens with as many pages as it had.
export async function paged({ key = "pages", list, page, empty, wrap = (own) => own, label = "More" }) {
  let [cursor, count] = [null, 0];
  const more = button("", label, async () => {
    await add();
    remember({ [key]: count });
  });
  async function add() {
    const { items, next } = await page(cursor);
    list.append(...items);
    [cursor, count, more.hidden] = [next, count + 1, !next];
  }
  do await add();
  while (cursor && count < (place()[key] ?? 1));
  return list.children.length ? [wrap(list), more] : empty && note(empty);
}
