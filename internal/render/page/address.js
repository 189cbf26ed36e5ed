// The page's state lives in its address, so that a link or a reload gives the same view.

// Browsers refuse more than 100 changes of address in 10 s, and a held key makes more.
const addressIntervalMs = 150;

const address = {
  state: new URLSearchParams(location.hash.slice(1)),
  watchers: new Map(),
  writtenAt: -Infinity,

  get(key) {
    return this.state.get(key) ?? "";
  },

  // An empty value removes its key.
  with(changes) {
    const state = new URLSearchParams(this.state);
    for (const [key, value] of Object.entries(changes)) {
      if (value) state.set(key, value);
      else state.delete(key);
    }
    return state;
  },

  write() {
    clearTimeout(this.pending);
    this.writtenAt = performance.now();
    history.replaceState(history.state, "", `#${this.state}`);
  },

  replace(changes) {
    this.state = this.with(changes);
    clearTimeout(this.pending);
    const wait = this.writtenAt + addressIntervalMs - performance.now();
    if (wait > 0) this.pending = setTimeout(() => this.write(), wait);
    else this.write();
    this.notify();
  },

  // push adds a step for Back to undo.
  push(state, mark = null) {
    this.write();
    history.pushState(mark, "", `#${state}`);
    this.read();
  },

  // A delayed write during the step back would cancel it.
  back() {
    this.write();
    history.back();
  },

  read() {
    clearTimeout(this.pending);
    this.state = new URLSearchParams(location.hash.slice(1));
    this.notify();
  },

  // watch calls back now, and whenever one of the keys changes. It replaces an earlier watcher of the same keys.
  watch(keys, changed) {
    let seen;
    const check = () => {
      const values = keys.map((key) => this.get(key));
      if (JSON.stringify(values) === seen) return;
      seen = JSON.stringify(values);
      changed(...values);
    };
    this.watchers.set(keys.join(), check);
    check();
  },

  notify() {
    for (const check of this.watchers.values()) check();
  },
};

// popstate comes with the step itself. hashchange comes later, when a delayed write may have changed the new entry.
addEventListener("popstate", () => address.read());
