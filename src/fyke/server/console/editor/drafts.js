// The rule files as the server runs them, and the user's changes that are not yet applied.
// A draft remembers the text that it began from, so another person's change is never lost unseen.

const keyOf = ({ rule_set, name }) => JSON.stringify([rule_set, name]);

// A textarea knows only one kind of line end.
const plain = (text) => text?.replace(/\r\n?/g, "\n") ?? null;

// They outlive a sign-in that has run out.
const drafts = new Map();

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

/** A file here has `draft` (its text in the editor; null to remove it), `dirty` and `overtaken`. */
export function filesOf(rules) {
  const running = new Map(rules.files.map((file) => [keyOf(file), file]));
  for (const [key, draft] of drafts) {
    if (plain(running.get(key)?.text) === draft.text) drafts.delete(key);
    else if (!running.has(key)) running.set(key, { rule_set: draft.rule_set, name: draft.name, text: null, editable: true });
  }
  return [...running].map(([key, file]) => {
    const draft = drafts.get(key);
    return { ...file, draft: draft ? draft.text : plain(file.text), dirty: Boolean(draft), overtaken: Boolean(draft) && draft.base !== file.text };
  });
}

export function edit(file, text, base = drafts.has(keyOf(file)) ? drafts.get(keyOf(file)).base : file.text) {
  drafts.set(keyOf(file), { rule_set: file.rule_set, name: file.name, text, base });
}

export function discard(file) {
  drafts.delete(keyOf(file));
}

/** Takes the running text as what the draft began from. */
export function overrule(file) {
  edit(file, file.draft, file.text);
}

/** Notes that these edits now run, although the user may have typed on since. */
export function applied({ rule_set, files }) {
  for (const { name, text } of files) {
    const draft = drafts.get(keyOf({ rule_set, name }));
    if (draft) draft.base = text;
  }
}

/** The body of a request to check, compare or apply the drafts among these files of one rule set. */
export function proposal(files) {
  const ends = (file) => (file.text?.includes("\r\n") ? (file.draft?.replaceAll("\n", "\r\n") ?? null) : file.draft);
  return { rule_set: files[0].rule_set, files: files.filter(({ dirty }) => dirty).map((file) => ({ name: file.name, text: ends(file) })) };
}
