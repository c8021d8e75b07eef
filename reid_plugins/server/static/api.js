// Requests to the service. Addresses are relative, so that a proxy may put it under any path.

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  drop: () => sessionStorage.removeItem("token"),
};

export async function request(path, { method = "GET", json, body, signal } = {}) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(token.get())}` };
  if (json) [headers["Content-Type"], body] = ["application/json", JSON.stringify(json)];
  const response = await fetch(`api/${path}`, { method, headers, body, signal });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const error = new Error(detail ?? `the service answered ${response.status}`);
  throw Object.assign(error, { status: response.status });
}

export const get = async (path) => (await request(path)).json();
export const post = (path, json) => request(path, { method: "POST", json });

export const isAnonymous = (name) => /^anonymous-[0-9a-f]{10}$/.test(name);

// A browser would read "." and ".." as folders; the service trims the space.
export const named = (name) => encodeURIComponent(/^\.+$/.test(name) ? `${name} ` : name);
