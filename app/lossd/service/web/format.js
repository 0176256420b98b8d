// Numbers as the page writes them. The API sends infinities as text, which Number() reads.

const LOCALE = "en-US";
const UNDEFINED = "–";

export function figure(value) {
  if (value === undefined) return UNDEFINED;
  const size = Math.abs(Number(value));
  return (Number(value) < 0 ? "−" : "") + magnitude(size);
}

function magnitude(size) {
  if (size === Infinity) return "∞";
  if (size >= 1e9 || (size > 0 && size < 1e-4)) return size.toExponential(2);
  if (size > 0 && size < 0.01) return size.toPrecision(3);
  const digits = size >= 1e4 ? 0 : size >= 10 ? 2 : 4;
  return size.toLocaleString(LOCALE, {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

export const range = (ends) => (ends ? ends.map(figure).join(" to ") : UNDEFINED);

export const whole = (count) => count?.toLocaleString(LOCALE) ?? UNDEFINED;

export const counted = (count, noun, plural = `${noun}s`) =>
  `${whole(count)} ${count === 1 ? noun : plural}`;

export function percent(share) {
  if (share === undefined) return UNDEFINED;
  return share.toLocaleString(LOCALE, { style: "percent", minimumFractionDigits: 1 });
}

/** A level such as 0.95 or 0.999, with no digit lost and none added. */
export const level = (share) =>
  Number(share).toLocaleString(LOCALE, { style: "percent", maximumFractionDigits: 6 });
