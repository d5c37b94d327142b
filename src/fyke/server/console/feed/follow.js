// Follows results or rejects. Each call asks only for the newest few, so the cost to the browser and
// the server is the same at any rate; what was passed over is counted, and shown as a gap.

import { impatient, request } from "../lib/api.js";
import { parseLines } from "../lib/json.js";
import { repeat } from "../lib/timing.js";

const AT_ONCE = 100;
const EVERY = 500;

/** Returns a function that starts following, from where it last stopped, and returns one to stop. */
export function follower(route, filters, { onrecords, onrestart, onfailure }) {
  let after, run;

  async function poll(signal) {
    const query = { ...filters, after, last: AT_ONCE, cursors: true };
    const { text, headers } = await request(route, { query, signal: impatient(signal) });
    if (signal.aborted) return;
    if (run && headers.get("Fyke-Run") !== run) return restart();
    const records = parseLines(text);
    const first = after === undefined;
    const passed = Number(headers.get("Fyke-Matched")) - records.length;
    const missed = Number(headers.get("Fyke-Missed"));
    [after, run] = [headers.get("Fyke-Cursor"), headers.get("Fyke-Run")];
    onrecords({ records, passed, missed: first ? 0 : missed, first });
  }

  function restart() {
    [after, run] = [undefined, undefined];
    onrestart();
  }

  function failed(error, signal) {
    if (signal.aborted) return;
    // A server that has started anew may refuse the cursor of the one before.
    if (after !== undefined && [400, 410, 422].includes(error.status)) restart();
    else onfailure(error);
  }

  return () => repeat((signal) => poll(signal).catch((error) => failed(error, signal)), EVERY);
}
