// Building the page. Text only ever becomes text nodes.
import { complain } from "./state.js";

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...nodes(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...nodes(children));

export function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

export function button(selector, label, action) {
  const element = h(`button${selector}`, { type: "button" }, label);
  element.onclick = async () => {
    complain(null);
    element.disabled = true;
    try {
      await action();
    } catch (error) {
      complain(error);
    }
    element.disabled = false;
  };
  return element;
}

export const select = (properties, options, value) =>
  h("select", properties, Object.entries(options).map(([own, label]) => h("option", { value: own, selected: own === value }, label)));

// Gives the values of the fields in it, or null if the user backed out.
export function dialog(question, verb, ...content) {
  const cancel = h("button", { type: "button", onclick: () => element.close() }, "Cancel");
  const form = h("form", { method: "dialog" }, h("p", question), content, h(".row", cancel, h("button.main", { value: "yes" }, verb)));
  const element = h("dialog", form);
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.onclose = () => {
      element.remove();
      resolve(element.returnValue ? Object.fromEntries(new FormData(form)) : null);
    };
  });
}

export const note = (...text) => h("p.note", text);
export const linkTo = (name) => h("a", { href: `#people/${encodeURIComponent(name)}` }, name);
export const cells = (values, tag = "td") => h("tr", values.map((value) => h(tag, value)));
export const table = (head, body) => h(".scroll", h("table", h("thead", cells(head, "th")), body));
