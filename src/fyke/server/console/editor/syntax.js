// Splits rule text into coloured pieces. It only colours: the server does the parsing.

const words = (list) => new RegExp(`\\b(?:${list.trim().split(/\s+/).join("|")})\\b`);
const BLOCK_COMMENT = /\/\*[^]*?(?:\*\/|$)/;
const QUOTED = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/;
const LONG_QUOTED = /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)/;
const NUMBER = /\b\d[\d_]*(?:\.\d+)?\w*/;
const CAPITALISED = /\b[A-Z]\w*/;

const TRIPLES = [
  ["string", /<[^\s<>"{}|^`]*>/],
  ["comment", /#.*|\/\/.*/],
  ["string", LONG_QUOTED],
  ["string", QUOTED],
  ["variable", /[?$]\w+/],
  ["keyword", /->|<-|@\w+/],
  ["type", /(?:\b[A-Za-z][\w-]*)?:[\w-]+/],
  ["keyword", words(`prefix base select construct ask describe distinct reduced from named where filter
    optional union minus not exists bind values as group by having order asc desc limit offset graph
    window stream range step on register now triples all in a true false`)],
  ["number", NUMBER],
];

const GRAMMARS = {
  drl: [
    ["comment", /\/\/.*/],
    ["comment", BLOCK_COMMENT],
    ["string", QUOTED],
    ["variable", /\$\w+/],
    ["meta", /@\w+/],
    ["keyword", words(`package import global function query declare rule when then end extends dialect
      salience no-loop lock-on-active agenda-group ruleflow-group activation-group auto-focus enabled timer
      duration date-effective date-expires and or not exists forall eval from collect accumulate over window
      entry-point this matches contains excludes memberOf in after before during includes overlaps
      overlappedby coincides meets metby starts startedby finishes finishedby insert insertLogical modify
      update delete retract new if else for while return true false null enum int long double boolean`)],
    ["type", CAPITALISED],
    ["number", NUMBER],
  ],
  etalis: [
    ["comment", /%.*/],
    ["comment", BLOCK_COMMENT],
    ["string", QUOTED],
    ["keyword", /<-|:-|\\\+/],
    ["keyword", words(`seq forall_seq and or par equals meets during starts finishes cnot fnot not within
      where iff is mod aggregate star_times event_multiply check exceptionAlarm SEQ AND OR PAR WHERE`)],
    ["variable", /\b[A-Z_]\w*/],
    ["type", /\b[a-z]\w*(?=\()/],
    ["number", NUMBER],
  ],
  python: [
    ["comment", /#.*/],
    ["string", LONG_QUOTED],
    ["string", QUOTED],
    ["meta", /@[\w.]+/],
    ["keyword", words(`and as assert async await break class continue def del elif else except finally for
      from global if import in is lambda nonlocal not or pass raise return try while with yield True False None`)],
    ["type", CAPITALISED],
    ["number", NUMBER],
  ],
  triples: TRIPLES,
};

const BY_SUFFIX = { drl: "drl", event: "etalis", py: "python" };

/** Returns, for each line of a file of this name, its pieces as [kind, text]. */
export function highlight(text, name) {
  const language = BY_SUFFIX[name.split(".").at(-1).toLowerCase()] ?? "triples";
  const grammar = GRAMMARS[language];
  const source = grammar.map(([, pattern]) => `(${pattern.source})`).join("|");
  const lines = [[]];
  const add = (kind, piece) =>
    piece.split("\n").forEach((part, index) => {
      if (index) lines.push([]);
      if (part) lines.at(-1).push([kind, part]);
    });
  let done = 0;
  for (const match of text.matchAll(new RegExp(source, language === "triples" ? "gi" : "g"))) {
    add("", text.slice(done, match.index));
    add(grammar[match.findLastIndex(Boolean) - 1][0], match[0]);
    done = match.index + match[0].length;
  }
  add("", text.slice(done));
  return lines;
}
