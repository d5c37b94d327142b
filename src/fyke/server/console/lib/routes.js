// Addresses: `#/view?name=value`. Whatever a view shows can be linked to.

export function address(view, params = {}) {
  const given = Object.entries(params).filter(([, value]) => (value ?? "") !== "");
  return `#/${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export function current() {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash);
  return { view: view || "network", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function go(view, params) {
  location.hash = address(view, params);
}

/** Notes a view's state in the address, with no new entry in the history. */
export function note(view, params) {
  history.replaceState(null, "", address(view, params));
}
