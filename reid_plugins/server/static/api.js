// Requests to the service. Addresses are relative, so that a proxy may put it under any path.

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  drop: () => sessionStorage.removeItem("token"),
};

// An error has the answer's `status` and fields; with no status, there was no answer.
export async function request(path, { method = "GET", json, body, signal } = {}) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(token.get())}` };
  if (json) [headers["Content-Type"], body] = ["application/json", JSON.stringify(json)];
  const response = await fetch(`api/${path}`, { method, headers, body, signal }).catch(() => null);
  if (response?.ok) return response;
  const fields = await response?.json().catch(() => null);
  const isOutage = !response || response.status > 501;
  const error = new Error(fields?.detail ?? (isOutage ? "The service cannot be reached." : "The service failed; its log says why."));
  throw Object.assign(error, fields, { status: response?.status, isOutage });
}

// Parameters with no value are left out.
export const withQuery = (path, values) =>
  `${path}?${new URLSearchParams(Object.entries(values).filter(([, value]) => (value ?? "") !== ""))}`;
export const get = async (path, values = {}) => (await request(withQuery(path, values))).json();
export const post = (path, json) => request(path, { method: "POST", json });
export const unlessGone = (answer) => answer.catch((error) => (error.status === 404 ? null : Promise.reject(error)));

export const isAnonymous = (name) => /^anonymous-[0-9a-f]{10}$/.test(name);

// A browser would read "." and ".." as folders; the service trims the space.
export const named = (name) => encodeURIComponent(/^\.+$/.test(name) ? `${name} ` : name);
