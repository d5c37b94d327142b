// Edits a rule set: checks it as it is typed, shows what it would change, and applies it.

import { get, send } from "../lib/api.js";
import { fill, h, refresh } from "../lib/dom.js";
import { baseName } from "../lib/format.js";
import { go } from "../lib/routes.js";
import { debounce, newest } from "../lib/timing.js";
import { button, offer, pageHead } from "../parts/controls.js";
import { failure, load, loading, notice } from "../parts/states.js";
import { codeEditor } from "./code.js";
import * as drafts from "./drafts.js";
import { fileBar } from "./files.js";
import { findingsPanel } from "./findings.js";
import { appliedNotice, changes } from "./outcomes.js";

export function rulesView(app) {
  const admin = app.may("admin");
  const code = codeEditor((text) => change(() => drafts.edit(file, text)));
  const bar = fileBar({ onadd, onremove: () => change(() => drafts.edit(file, null)) });
  const panel = findingsPanel(onpick);
  const ruleSet = h("select", { "aria-label": "Rule set", onchange: () => go("rules", { rule_set: ruleSet.value }) });
  const action = (label, work, more) => button(label, (event) => event.currentTarget.ariaDisabled === "true" || work(), more);
  const actions = {
    discard: action("Discard", () => change(() => files.forEach(drafts.discard)), { class: "quiet" }),
    preview: action("Preview", preview, { title: "Ctrl+Enter" }),
    apply: action("Apply", apply, { class: "primary", title: "Ctrl+S" }),
  };
  const keep = h(".actions", button("Keep my text", () => change(() => files.filter((one) => one.overtaken).forEach(drafts.overrule))));
  const conflict = notice("warning", "Somebody else has changed a file that you are editing. Discard your changes to see theirs, or keep your text to replace theirs.", keep);
  const [standing, outcome, effect, body] = [h(".stack"), h(".stack", { "aria-live": "polite" }), h(""), h("")];
  const side = h(".stack", outcome, panel.element, h("section.card", h("header", h("h2", "What would change")), effect));
  const bench = h(".stack", conflict, standing, h(".workbench", { class: !admin && "reading" }, h("section.card", bar.element, code.element), admin && side));
  const [checks, previews, fetches, typed] = [newest(), newest(), newest(), debounce(check, 350)];
  let [rules, files, file, wanted, findings, busy, asked] = [null, [], null, {}, [], false, null];

  const isFile = (one, name) => one.name === name || baseName(one.name) === baseName(name);

  function draw() {
    const all = drafts.filesOf(rules);
    const within = all.filter((one) => !wanted.rule_set || one.rule_set === wanted.rule_set);
    const named = wanted.file && (within.find((one) => one.name === wanted.file) ?? within.find((one) => isFile(one, wanted.file)));
    const before = file?.rule_set;
    file = named || within[0] || all[0];
    files = all.filter((one) => one.rule_set === file.rule_set);
    const reason = !admin ? "Your token may read the rules, but not change them." : !file.editable && file.reason;
    const removed = file.draft === null && "This file leaves the rule set when you apply.";
    offer(ruleSet, all.map((one) => one.rule_set), file.rule_set);
    ruleSet.hidden = ruleSet.length < 2;
    if (!bench.parentNode) fill(body, bench);
    bar.update(files, file, admin);
    code.open(file.name, file.draft ?? file.text, Boolean(reason || removed));
    refresh(standing, reason && notice("locked", h("b", "Read-only. "), reason), removed && notice("warning", removed));
    conflict.hidden = !files.some((one) => one.overtaken);
    if (before !== file.rule_set) unsettle();
    code.mark(findings.filter((finding) => finding.line && isFile(file, finding.file)));
    const dirty = files.some((one) => one.dirty);
    const sound = dirty && !findings.some(({ severity }) => severity === "error");
    const allowed = { discard: dirty, preview: sound, apply: sound && !busy && conflict.hidden };
    for (const [name, element] of Object.entries(actions)) element.ariaDisabled = String(!allowed[name]);
  }

  /** Drops all that was worked out for the text as it was. */
  function unsettle() {
    findings = [];
    previews();
    checks();
    fill(outcome);
    fill(effect, h("p.padded.muted", "Change a rule and press Preview, to compare its results on stored events with those of the running rules."));
    panel.waiting();
    if (admin) typed();
  }

  function change(work) {
    work();
    unsettle();
    draw();
  }

  function found(list) {
    findings = list;
    panel.show(list);
    draw();
  }

  async function check() {
    const signal = checks();
    try {
      const checked = await send("POST", "rules/check", drafts.proposal(files), { signal });
      if (!signal.aborted) found(checked.findings);
    } catch (error) {
      if (!signal.aborted) panel.failed(error);
    }
  }

  function preview() {
    const [signal, proposal] = [previews(), drafts.proposal(files)];
    const words = { waiting: "Replaying stored events…", failed: "There is no preview", signal };
    load(effect, words, async () => changes(await send("POST", "rules/diff", proposal, { signal })));
    effect.scrollIntoView({ block: "nearest" });
  }

  async function apply() {
    const proposal = drafts.proposal(files);
    let said;
    busy = true;
    draw();
    fill(outcome, notice("info", "Applying…"));
    try {
      said = appliedNotice(await send("PUT", "rules", { ...proposal, version: rules.version }));
      drafts.applied(proposal);
    } catch (error) {
      said = notice("error", h("b", error.status ? "Not applied. " : "It may not have been applied. "), error.message);
    }
    await fetchRules();
    busy = false;
    draw();
    fill(outcome, said).scrollIntoView({ block: "nearest" });
  }

  async function fetchRules() {
    const signal = fetches();
    try {
      const latest = await get("rules", { signal });
      const first = !rules;
      if (latest.version !== rules?.version) change(() => (rules = latest));
      if (first) jump();
    } catch (error) {
      asked = null;
      if (!rules && !signal.aborted) fill(body, failure("The rules could not be read", error));
    }
  }

  function onadd(name) {
    const { rule_set } = file;
    if (!files.some((one) => one.name === name)) change(() => drafts.edit({ rule_set, name, text: null }, ""));
    go("rules", { rule_set, file: name, line: 1 });
  }

  function onpick({ file: name, line, column }) {
    if (name && !isFile(file, name)) go("rules", { rule_set: file.rule_set, file: name, line });
    else code.goTo(line || 1, column || 1);
  }

  function jump() {
    if (wanted.line > 0) code.goTo(Number(wanted.line));
  }

  function onkeydown(event) {
    const chosen = (event.ctrlKey || event.metaKey) && { s: actions.apply, Enter: actions.preview }[event.key];
    if (!chosen) return;
    event.preventDefault();
    chosen.click();
  }

  const about = admin ? "Rules that you leave unchanged keep their state." : "The rules that are running.";
  fill(body, loading("Reading the rules…"));
  ruleSet.hidden = true;
  return {
    element: h(".view", { onkeydown }, pageHead("Rules", about, ruleSet, admin && Object.values(actions)), body),
    show(params) {
      wanted = params;
      if (!rules) return;
      draw();
      jump();
    },
    update({ version }) {
      if (version === asked || busy) return;
      asked = version;
      fetchRules();
    },
  };
}
