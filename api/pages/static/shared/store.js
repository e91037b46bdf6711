// A page's one state, and the parts of the page that follow it.

export function createStore(state) {
  const watchers = [];

  function update(change) {
    Object.assign(state, change);
    for (const watcher of watchers) watcher();
  }

  // Calls `show` with the values that `select` returns, whenever one of them has changed.
  function watch(select, show) {
    let last;
    watchers.push(() => {
      const values = select(state);
      if (last?.every((value, index) => value === values[index])) return;
      last = values;
      show(...values);
    });
  }

  return { state, update, watch };
}
