// Starts the longest test files first, so that no worker is left running one alone at the end.
const LONGEST = ['browser/ops', 'devices/training', 'browser/accuracy', 'examples/demo', 'package/', 'browser/'];

function rankOf({ path }) {
  const rank = LONGEST.findIndex((name) => path.includes(`/test/${name}`));
  return rank < 0 ? LONGEST.length : rank;
}

export default class Sequencer {
  sort(tests) {
    return tests.toSorted((a, b) => rankOf(a) - rankOf(b) || a.path.localeCompare(b.path));
  }

  cacheResults() {}
}
