// What the browser remembers. A browser may refuse storage, and then it lasts until the page closes.

function remembered(storage, key) {
  let value = null;
  const attempt = (work) => {
    try {
      work(window[storage]);
    } catch {
      // `value` stands in.
    }
  };
  attempt((store) => (value = store.getItem(key)));
  return {
    get: () => value,
    set(next) {
      value = next;
      attempt((store) => (next === null ? store.removeItem(key) : store.setItem(key, next)));
    },
  };
}

export const token = remembered("sessionStorage", `fyke.token:${location.pathname}`);
export const theme = remembered("localStorage", "fyke.theme");
export const keysOff = remembered("localStorage", "fyke.keys-off");
