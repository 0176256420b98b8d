// A call, as curl, `lossd evaluate` and Python spell it.

import { address } from "../api.js";

const NUMBERS = ["epsilon", "margin", "ignore_index", "delta", "quantile", "power"];
const FLAGS = ["skip_unlabelled", "header"];

export function curlCommand(call, needsKey) {
  const path = localPath(call).replace(/["\\]/g, "\\$&");
  return shellLines(
    `curl -F ${shellWord(`file=@"${path}"`)}`,
    ...(needsKey ? ['-H "Authorization: Bearer $LOSSD_API_KEY"'] : []),
    shellWord(address(call)),
  );
}

export function commandLine(call) {
  const option = ([field, text]) =>
    `--${field.replaceAll("_", "-")}${text.startsWith("-") ? "=" : " "}${shellWord(text)}`;
  return shellLines(
    `lossd evaluate ${call.kind} ${shellWord(localPath(call))}`,
    ...call.query.map(option),
  );
}

export function pythonCode(call) {
  const query = new URLSearchParams(call.query);
  const keywords = [...new Set(query.keys())].map((field) => {
    const values = query.getAll(field).map((text) => pythonValue(field, text));
    const isList = values.length > 1 || field === "classes";
    return `${field}=${isList ? `[${values.join(", ")}]` : values[0]}`;
  });
  return [
    "import lossd\n",
    `report = lossd.evaluations.${call.kind}(`,
    ...[JSON.stringify(localPath(call)), ...keywords].map((argument) => `    ${argument},`),
    ")",
    "print(report)",
  ].join("\n");
}

function pythonValue(field, text) {
  if (FLAGS.includes(field)) return text === "true" ? "True" : "False";
  // A JSON string is a Python string too.
  return NUMBERS.includes(field) ? Number(text) : JSON.stringify(text);
}

// Without "./", a name could be read as an option, as standard input or as a home folder.
const localPath = ({ file }) => `./${file.name}`;

const shellLines = (...lines) => lines.join(" \\\n  ");

function shellWord(text) {
  if (/^[\w./-]+$/.test(text)) return text;
  // A terminal would act on a pasted control character. A line break is safe between quotes.
  const printed = (control) => `'"$(printf '\\${control.charCodeAt(0).toString(8)}')"'`;
  return `'${text.replaceAll("'", "'\\''").replace(/[\0-\t\v-\x1f\x7f]/g, printed)}'`;
}
