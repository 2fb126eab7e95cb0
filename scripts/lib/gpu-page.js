import { openNodePage } from './node-page.js';
import { softwareGpuEnvironment } from './software-gpu.js';

/**
 * A place to evaluate scripts where a GPU device works: Chromium for 'webgl', and Node.js for 'webgpu'. It has the
 * library, started, as the global `tw`. It uses the machine's GPU if there is one, and otherwise software.
 * @param {string} device
 */
export async function openGpuPage(device) {
  const start = `(async () => {
    globalThis.tw = await import('tensorweft');
    await tw.init({ webgpu: ${device === 'webgpu'}, onWarning() {} });
    return tw.info().webgpu?.adapter;
  })()`;
  if (device === 'webgl') {
    const { openPage } = await import('./browser.js');
    const { page, close } = await openPage({ gpu: true });
    await page.evaluate(start);
    return { page: { evaluate: (/** @type {string} */ script) => page.evaluate(script) }, close };
  }
  for (const environment of [() => process.env, softwareGpuEnvironment]) {
    const opened = openNodePage(await environment());
    const adapter = await opened.page.evaluate(start);
    if (adapter) {
      console.log(`WebGPU's adapter is ${adapter}.`);
      return opened;
    }
    await opened.close();
  }
  throw new Error('WebGPU has no adapter here');
}
