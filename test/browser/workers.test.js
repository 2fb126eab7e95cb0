// What becomes of the thread pool when a worker traps, or when the memory grows.
import { usePage } from '../support/browser.js';

/** Starts the library with one worker, which reports the size of the memory whenever it makes a wasm instance. */
async function startWithWatchedWorker(tw) {
  const inWorker = (url) => {
    let instances = 0;
    WebAssembly.Instance = class extends WebAssembly.Instance {
      constructor(module, imports) {
        super(module, imports);
        postMessage(Object.values(imports.env).find((each) => each instanceof WebAssembly.Memory).buffer.byteLength);
        // Tasks are called through the table, so with an empty one the worker's next task traps.
        const table = Object.values(this.exports).find((each) => each instanceof WebAssembly.Table);
        if (++instances > 1 && name === 'traps') for (let i = 0; i < table.length; i++) table.set(i, null);
      }
    };
    importScripts(url);
  };
  Object.assign(globalThis, { sizes: [], warnings: [], uncaught: [] });
  addEventListener('error', ({ message }) => uncaught.push(message));
  globalThis.Worker = class extends Worker {
    constructor(url) {
      super(URL.createObjectURL(new Blob([`(${inWorker})('${url}')`])), { name: globalThis.workerName });
      this.onmessage = ({ data }) => sizes.push(data);
    }
  };
  await tw.init({ threads: 2, onWarning: (message) => warnings.push(message) });
}

const startWith = (name) =>
  new Function('tw', `globalThis.workerName = '${name}'; return (${startWithWatchedWorker})(tw)`);

describe('after the memory has grown', () => {
  const inPage = usePage({ init: startWith('works') });

  test('a worker takes tasks only in a new instance, which knows the new size', async () => {
    const { sizes, total, threads } = await inPage(async (tw) => {
      const x = tw.ones(2 ** 24);
      // The worker must win a task before it sees the growth.
      for (let i = 0; i < 500 && sizes.length < 2; i++) {
        x.mul_(1);
        await new Promise((resolve) => setTimeout(resolve));
      }
      for (let i = 0; i < 5; i++) x.add_(1);
      await new Promise((resolve) => setTimeout(resolve));
      return { sizes, total: x.amin().item() + x.amax().item(), threads: tw.info().threads };
    });
    expect(sizes.map((size) => size > 2 ** 26)).toEqual([false, true]);
    expect({ total, threads }).toEqual({ total: 12, threads: 2 });
  });
});

describe('a trap in a worker', () => {
  const inPage = usePage({ init: startWith('traps') });

  test('fails that op, and the library goes on with fewer threads', async () => {
    const result = await inPage(async (tw) => {
      const x = tw.zeros(2 ** 24);
      let failure;
      try {
        for (let i = 0; i < 500; i++) x.add_(1); // Until the worker wins a task.
      } catch ({ code, message }) {
        failure = `${code} ${message}`;
      }
      const after = x.fill_(2).amin().item();
      for (let i = 0; i < 500 && warnings.length === 0; i++) await new Promise((resolve) => setTimeout(resolve, 10));
      return { failure, after, ...tw.info(), warnings, uncaught };
    });
    const reason = expect.stringMatching(/a worker crashed \(.*RuntimeError/);
    expect(result).toMatchObject({
      failure: expect.stringMatching('^INTERNAL add_: a worker thread crashed'),
      after: 2,
      threads: 1,
      threadsLimitedBy: reason,
      warnings: [reason],
      uncaught: [],
    });
  });
});
