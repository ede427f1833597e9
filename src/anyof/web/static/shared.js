// What both pages need: the API, and elements whose text can never be read as markup.

// A token comes in the link's fragment, which browsers never send to a server, and is then taken out of sight.
const invitation = new URLSearchParams(location.hash.slice(1)).get("token");
if (invitation) {
  localStorage.setItem("token", invitation);
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null && child !== false));
  return made;
}

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.mayPass = status >= 500;
  }
}

export async function request(path, body) {
  const token = localStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const options = { headers, signal: AbortSignal.timeout(60_000) };
  let response;
  try {
    response = await fetch(path, body ? { ...options, method: "POST", body: JSON.stringify(body) } : options);
  } catch {
    throw new Refusal("The server cannot be reached.", 503);
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new Refusal(detail, response.status);
}

export const api = async (name, body) => (await request(`/api/${name}`, body)).json();

const pictures = new Map();

/** An image element cannot send the token, so the picture is fetched first. The last few are kept. */
export function picture(path) {
  if (!pictures.has(path)) {
    const loading = request(path).then(async (response) => URL.createObjectURL(await response.blob()));
    loading.catch(() => pictures.delete(path));
    pictures.set(path, loading);
  }
  if (pictures.size > 60) {
    const [[oldest, address]] = pictures;
    pictures.delete(oldest);
    address.then(URL.revokeObjectURL);
  }
  return pictures.get(path);
}

export function complain(message) {
  if (byId("problem").textContent !== message) byId("problem").textContent = message;
}
