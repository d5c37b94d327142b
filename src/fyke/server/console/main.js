// Starts the console: finds out what this browser may do, and asks for a token if that is nothing.

import { get, impatient, session } from "./lib/api.js";
import { token } from "./lib/memory.js";
import { repeat } from "./lib/timing.js";
import { loading } from "./parts/states.js";
import { run } from "./shell/app.js";
import { frame } from "./shell/frame.js";
import { signIn } from "./shell/sign_in.js";
import { applyTheme } from "./shell/theme.js";

applyTheme();
const page = frame();
let stop = () => {};

function start() {
  stop();
  page.tabs([]);
  page.person(null);
  page.content("Loading", loading("Connecting…"));
  stop = repeat(async (signal) => {
    const access = await get("access", { signal: impatient(signal) }).catch((error) => {
      if (!signal.aborted) page.connection("Reconnecting", `${error.message} The console keeps trying.`);
    });
    if (access && !signal.aborted) enter(access);
  }, 1000);
}

function enter(access) {
  stop();
  page.connection("");
  if (access.roles.length) {
    page.person(access, signOut);
    stop = run(page, access);
  } else {
    page.content("Sign in", signIn(token.get() && "The server no longer takes your token.", start));
    token.set(null);
  }
}

/** Loading the page again drops all that was read with the token. */
function signOut() {
  token.set(null);
  location.reload();
}

session.addEventListener("unauthorized", start);
start();
