// What this tab keeps until it is closed, so that Back returns to the same report.

// A tab's storage holds about five million characters, and a data URL takes four for three bytes.
const LARGEST_KEPT_FILE = 3_000_000;

const reader = new FileReader();

export function rememberFile({ file, ...rest }) {
  const facts = { name: file.name, ...rest };
  keep("file", facts);
  reader.abort();
  reader.onload = () => keep("file", { ...facts, dataUrl: reader.result });
  if (file.size <= LARGEST_KEPT_FILE) reader.readAsDataURL(file);
}

/** The last file, after Back or Forward. One that was too large to keep has only its `name`. */
export function recallFile() {
  // A reload starts afresh, or it would show an old copy of a file that has since been mended.
  if (performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return null;
  const { dataUrl, ...facts } = kept("file") ?? {};
  if (!dataUrl) return facts.name && facts;
  const bytes = Uint8Array.fromBase64(dataUrl.split(",")[1] ?? "");
  return { ...facts, file: new File([bytes], facts.name) };
}

export const rememberChoices = (file, description, choices) =>
  keep("choices", { table: identity(file, description), choices });

export function recallChoices(file, description) {
  const { table, choices } = kept("choices") ?? {};
  return table === identity(file, description) ? choices : undefined;
}

// Choices outlast the mending of a cell, but do not pass to other data under the same names.
const identity = (file, { columns, suggested }) =>
  JSON.stringify([file.name, columns.map(({ name }) => name), suggested]);

function keep(key, value) {
  try {
    sessionStorage.setItem(`lossd-${key}`, JSON.stringify(value));
  } catch {
    // Storage may be full or switched off, and the page works without it.
  }
}

function kept(key) {
  try {
    return JSON.parse(sessionStorage.getItem(`lossd-${key}`));
  } catch {
    return null;
  }
}
