// When things are done: again and again, or once the user has stopped typing.

/** Calls `work(signal)` until stopped: one call at a time, and none while the tab is hidden. */
export function repeat(work, every) {
  const control = new AbortController();
  const { signal } = control;
  (async () => {
    for (let first = true; !signal.aborted; first = false) {
      if (first || !document.hidden) await work(signal).catch(reportError);
      await new Promise((resolve) => setTimeout(resolve, every));
    }
  })();
  return () => control.abort();
}

export function debounce(work, delay) {
  let timer;
  const later = () => {
    clearTimeout(timer);
    timer = setTimeout(work, delay);
  };
  later.cancel = () => clearTimeout(timer);
  return later;
}

/** Gives signals of which only the newest is live, so a slow answer never covers a later one. */
export function newest() {
  let control;
  return () => {
    control?.abort();
    control = new AbortController();
    return control.signal;
  };
}
