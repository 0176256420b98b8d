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
  if (size >= 1e6 || (size > 0 && size < 1e-4)) return size.toExponential(2);
  return size.toFixed(size >= 10 ? 2 : 4);
}

export const range = (ends) => (ends ? ends.map(figure).join(" to ") : UNDEFINED);

export const whole = (count) => count.toLocaleString(LOCALE);

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function percent(share, digits = 1) {
  if (share === undefined) return UNDEFINED;
  return share.toLocaleString(LOCALE, { style: "percent", minimumFractionDigits: digits });
}
