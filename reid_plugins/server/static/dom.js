// Building the page. Text only ever becomes text nodes.
import { request } from "./api.js";

export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

export function complain(error) {
  const problem = document.querySelector("#problem");
  problem.hidden = !error;
  problem.textContent = error?.message ?? "";
}

// It outlasts the change of view that follows an action.
export function tell(text) {
  const done = Object.assign(document.querySelector("#done"), { hidden: false, textContent: text });
  clearTimeout(done.timer);
  done.timer = setTimeout(() => { done.hidden = true; }, 10_000);
}

export function button(selector, label, action) {
  const element = h(`button${selector}`, { type: "button" }, label);
  element.onclick = async () => {
    complain(null);
    element.disabled = true;
    await action().catch(complain);
    element.disabled = false;
  };
  return element;
}

// Gives the text typed, true if there was no field, or null if the user backed out.
export function ask(question, verb, value) {
  const field = value !== undefined && h("input", { value, required: true, maxLength: 200, ariaLabel: "Name" });
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h(".row", cancel, h("button.main", { value: "yes" }, verb));
  const dialog = h("dialog", h("form", { method: "dialog" }, h("p", question), field, buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue ? (field ? field.value.trim() : true) : null);
    };
  });
}

// An <img> cannot send the token, so each picture is fetched, once it is near the screen.
const sight = new IntersectionObserver(
  (entries) => entries.filter((each) => each.isIntersecting).forEach(async ({ target }) => {
    sight.unobserve(target);
    const response = await request(target.dataset.path).catch(() => null);
    if (response?.status !== 200) return;
    target.onload = () => URL.revokeObjectURL(target.src);
    target.src = URL.createObjectURL(await response.blob());
  }),
  { rootMargin: "600px" },
);

export function picture(path) {
  const image = h("img.picture", { alt: "" });
  image.dataset.path = path;
  sight.observe(image);
  return image;
}

export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const linkTo = (name) => h("a", { href: `#people/${encodeURIComponent(name)}` }, name);
export const cells = (values, tag = "td") => h("tr", values.map((value) => h(tag, value)));
export const table = (head, body) => h(".scroll", h("table", h("thead", cells(head, "th")), body));
