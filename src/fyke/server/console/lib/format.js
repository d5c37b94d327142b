// Numbers, times and values as people read them. Times are in UTC, as in records.

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function count(n) {
  return n === undefined || n === null ? "–" : whole.format(n);
}

export function compact(n) {
  return n < 10_000 ? whole.format(Math.round(n)) : short.format(n);
}

export function plural(n, one, many = `${one}s`) {
  return `${count(n)} ${Number(n) === 1 ? one : many}`;
}

export function rate(n) {
  if (n === undefined) return "–";
  if (n > 0 && n < 0.1) return "<0.1/s";
  return `${n > 0 && n < 9.95 ? n.toFixed(1) : compact(n)}/s`;
}

const UNITS = [["d", 86_400_000], ["h", 3_600_000], ["min", 60_000], ["s", 1000], ["ms", 1], ["µs", 0.001]];

/** A length of time, given in milliseconds, in at most two units. */
export function duration(ms) {
  const index = UNITS.findIndex(([, size]) => ms >= size * 0.9995);
  if (index < 0) return "0 s";
  const [unit, size] = UNITS[index];
  if (size <= 1000) return `${Number((ms / size).toPrecision(3))} ${unit}`;
  const [lesser, step] = UNITS[index + 1];
  const steps = Math.round(ms / step);
  const rest = steps % (size / step);
  return `${count((steps - rest) / (size / step))} ${unit}${rest ? ` ${rest} ${lesser}` : ""}`;
}

/** The milliseconds from one ISO time to another, to the microsecond, which `Date` would drop. */
export function between(from, to) {
  const [a, b] = [from, to].map((iso) => ({
    seconds: Date.parse(iso.replace(/\.\d+/, "")),
    micros: Number((/\.(\d+)/.exec(iso)?.[1] ?? "").padEnd(6, "0")),
  }));
  return b.seconds - a.seconds + (b.micros - a.micros) / 1000;
}

export function dateTime(iso) {
  return String(iso).replace("T", " ").replace(/(\.\d{3})000Z$/, "$1Z").replace(/Z$/, " UTC");
}

/** An instant or an interval, with a date that both ends share given once. */
export function period({ start, end }) {
  const [from, to] = [...new Set([start, end])].filter(Boolean).map(dateTime);
  return to ? `${from.replace(" UTC", "")} to ${to.replace(from.slice(0, 11), "")}` : from;
}

/** The time of day, with the date unless that is today's. */
export function briefTime(iso) {
  const [day, time = ""] = String(iso).split("T");
  return (new Date().toISOString().startsWith(day) ? "" : `${day} `) + time.slice(0, 8);
}

// Controls, and the marks that turn the direction of text, could make a value pass for another.
const UNSEEN = /[\0-\x1f\x7f-\x9f\u200b\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const ESCAPES = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export function valueText(value, limit = Infinity) {
  const text = typeof value === "string" && value ? value : JSON.stringify(value);
  const cut = text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text;
  return cut.replace(UNSEEN, (c) => ESCAPES[c] ?? `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function baseName(path) {
  return String(path).split(/[\\/]/).at(-1);
}

/** The server's messages begin in lower case. A first word that may be a name is left as it is. */
export function sentence(text) {
  return text.replace(/^[a-z](?=[a-z]*(?:[ ,]|$))/gm, (first) => first.toUpperCase());
}

export function label(name) {
  return sentence(name.replaceAll("_", " "));
}

export function sum(items, of) {
  return items.reduce((total, item) => total + Number(of(item) ?? 0), 0);
}
