// JSON whose numbers keep their digits: a double holds neither every 64-bit integer nor a decimal.

export class Digits {
  constructor(text) {
    this.text = text;
  }
  toString() {
    return this.text;
  }
  valueOf() {
    return Number(this.text);
  }
  toJSON() {
    return JSON.rawJSON(this.text);
  }
}

export const keepsDigits = "rawJSON" in JSON;

export function parse(text) {
  return JSON.parse(text, (_, value, context) =>
    keepsDigits && typeof value === "number" && String(value) !== context.source ? new Digits(context.source) : value,
  );
}

export function parseLines(text) {
  return text.split("\n").filter(Boolean).map(parse);
}

export function isNumber(value) {
  return typeof value === "number" || value instanceof Digits;
}

/** What a person typed for a value of no known type: JSON if it reads as such, else text. */
export function guess(text) {
  try {
    return parse(text);
  } catch {
    return text;
  }
}
