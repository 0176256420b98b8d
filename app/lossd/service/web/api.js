// Calls to the public API. A call is { path, query, file }, sent by fetch or written for curl.

const MEDIA_TYPES = [
  [/\.(parquet|pq)(\.gz)?$/i, "application/vnd.apache.parquet"],
  [/\.(jsonl|ndjson)(\.gz)?$/i, "application/x-ndjson"],
  [/\.arrows?(\.gz)?$/i, "application/vnd.apache.arrow.stream"],
];

/** A refusal, with the fields of a problem document. */
export class Problem extends Error {
  constructor({ title, status, detail, errors = [] }) {
    super(detail);
    Object.assign(this, { title, status, errors });
  }
}

export async function send(call, key, signal) {
  const headers = fileHeaders(call.file);
  if (key) headers.Authorization = `Bearer ${asHeaderBytes(key)}`;
  const request = { method: "POST", headers, body: call.file, signal };
  const response = await fetch(address(call), request).catch(() => {
    throw new Problem({
      title: "No answer",
      detail: "Either lossd cannot be reached, or the file has changed and must be chosen again.",
    });
  });
  if (response.ok) return response.json();
  if (response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    throw new Problem(await response.json());
  }
  throw new Problem({
    title: "The request failed",
    status: response.status,
    detail: `Something in front of lossd, such as a proxy, answered ${response.status}.`,
  });
}

export function curlCommand(call, needsKey) {
  const headers = Object.entries(fileHeaders(call.file));
  return [
    // Without "./", a file named "-" would mean standard input.
    `curl --data-binary ${shellQuoted(`@./${call.file.name}`)}`,
    ...headers.map(([name, value]) => `-H ${shellQuoted(`${name}: ${value}`)}`),
    ...(needsKey ? ['-H "Authorization: Bearer $LOSSD_API_KEY"'] : []),
    shellQuoted(address(call)),
  ].join(" \\\n  ");
}

function address({ path, query = [] }) {
  const url = new URL(path, location.href);
  url.search = new URLSearchParams(query);
  return url.href;
}

// Browsers do not know these types, and Windows calls a CSV file an Excel one.
function fileHeaders({ name }) {
  const type = MEDIA_TYPES.find(([ending]) => ending.test(name))?.[1] ?? "text/csv";
  return { "Content-Type": type, ...(/\.gz$/i.test(name) && { "Content-Encoding": "gzip" }) };
}

const asHeaderBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
