// Pictures of people. An <img> cannot send the token, so each is fetched, once it is near the screen.
import { named, request } from "./api.js";
import { h } from "./dom.js";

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

function fetched(path) {
  const image = h("img.picture", { alt: "" });
  image.dataset.path = path;
  sight.observe(image);
  return image;
}

export const portrait = (name) => fetched(`portraits/${named(name)}`);
export const picture = (sighting) => fetched(`sightings/${sighting}/picture`);
export const jpeg = (selector, base64, alt) => base64 && h(`img${selector}`, { alt, src: `data:image/jpeg;base64,${base64}` });

export const tile = (name, image, ...notes) =>
  h("a.tile", { href: `#people/${encodeURIComponent(name)}` }, image, h("b", name), notes.map((each) => h("span.note", each)));
