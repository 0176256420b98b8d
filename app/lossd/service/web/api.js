// Calls to the public API. A call is { path, query, file }, and the file's name gives its format.

/** A refusal, with the fields of a problem document. */
export class Problem extends Error {
  constructor({ title, status, detail, errors = [] }) {
    super(detail);
    Object.assign(this, { title, status, errors });
  }
}

export async function send(call, key, signal) {
  const body = new FormData();
  body.append("file", call.file);
  const headers = key ? { Authorization: `Bearer ${asHeaderBytes(key)}` } : {};
  return (await fetched(address(call), { method: "POST", headers, body, signal })).json();
}

/** A successful response. Anything else is thrown as a Problem. */
export async function fetched(url, request) {
  const response = await fetch(url, request).catch(() => {
    throw new Problem({
      title: "No answer",
      detail: "Either lossd cannot be reached, or the file has changed and must be chosen again.",
    });
  });
  if (response.ok) return response;
  if (response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    throw new Problem(await response.json());
  }
  throw new Problem({
    title: "The request failed",
    status: response.status,
    detail: `Something in front of lossd, such as a proxy, answered ${response.status}.`,
  });
}

export function address({ path, query }) {
  const url = new URL(path, location.href);
  url.search = new URLSearchParams(query);
  return url.href;
}

const asHeaderBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));
