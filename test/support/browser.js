import { openPage } from '../../scripts/lib/browser.js';
import { openNodePage } from '../../scripts/lib/node-page.js';
import { softwareGpuEnvironment } from '../../scripts/lib/software-gpu.js';

function useRealm(open, init) {
  let opened;
  beforeAll(async () => {
    opened = await open();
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

/**
 * Opens a page for the tests of a file or a `describe`, with the library as the global `tw`. The function that it
 * returns runs `body(tw, argument)` there, so `body` cannot use anything around it. `init` is the options to start
 * with, or a function that starts the library.
 */
export const usePage = ({ init = {}, ...options } = {}) => useRealm(() => openPage(options), init);

/**
 * Like `usePage`, in a Node.js process whose 'webgpu' device is a software adapter. That has WebGPU's default limits
 * and no optional features, unless `plain` is false.
 */
export const useWebGpu = ({ init = { webgpu: true, threads: 1 }, plain = true } = {}) =>
  useRealm(async () => openNodePage(await softwareGpuEnvironment(plain)), init);
