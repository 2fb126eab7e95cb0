import { openPage } from '../../scripts/lib/browser.js';

/**
 * Opens a page for the tests of a file or a `describe`, with the library as the global `tw`. The function that it
 * returns runs `body(tw, argument)` there, so `body` cannot use anything around it. `init` is the options to start
 * with, or a function that starts the library.
 */
export function usePage({ init = {}, ...options } = {}) {
  let opened;
  beforeAll(async () => {
    opened = await openPage(options);
    const start = typeof init === 'function' ? init : `(tw) => tw.init(${JSON.stringify(init)})`;
    await opened.page.evaluate(`import('tensorweft').then((tw) => (${start})((globalThis.tw = tw)))`);
  });
  afterAll(() => opened.close());
  // Through JSON, so that results belong to Jest's realm and large ones travel quickly.
  return async (body, argument) => {
    const call = `(${body})(tw, JSON.parse(${JSON.stringify(JSON.stringify(argument ?? null))}))`;
    return JSON.parse(await opened.page.evaluate(`(async () => JSON.stringify((await ${call}) ?? null))()`));
  };
}
