// Starts a program of test/pipelines in a Node.js process or a Chromium of its own.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchChromium } from './browser.js';
import { modelsFolder } from './pipeline-models.js';
import { serve } from './server.js';
import { recentNode } from './toolchain.js';

/**
 * @typedef {{ program: string, model?: string, dtype?: string, device?: string, [option: string]: unknown }} Job
 *
 * @typedef {object} Started
 * @property {() => Promise<any>} run Does the work once, and gives its result.
 * @property {() => Promise<unknown>} time The same, without the cost of sending the result.
 * @property {() => Promise<number>} peakMegabytes The peak resident memory of the process or the page, on Linux.
 * @property {string[]} wasmFiles The paths of the wasm binaries that a page has fetched.
 * @property {() => Promise<unknown>} close
 */

/** @param {number | undefined} pid */
function peakMegabytesOf(pid) {
  const status = `/proc/${pid}/status`;
  return existsSync(status) ? (1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))?.[1])) / 1e6 : 0;
}

/**
 * @param {(request: string, job?: Job) => Promise<any>} ask
 * @param {Job} job
 * @param {Omit<Started, 'run' | 'time'>} host
 * @returns {Promise<Started>}
 */
async function load(ask, job, host) {
  try {
    await ask('load', job);
    return { ...host, run: () => ask('run'), time: () => ask('time') };
  } catch (error) {
    await host.close();
    throw error;
  }
}

/** @type {(app: string, job: Job) => Promise<Started>} */
export async function startInNode(app, job) {
  const child = fork(join(app, 'node.js'), [modelsFolder], { cwd: app, execPath: await recentNode(), execArgv: [] });
  const exited = once(child, 'exit');
  /** @type {(...message: unknown[]) => Promise<any>} */
  const ask = async (...message) => {
    child.send(message);
    const ended = exited.then(([code, signal]) => [{ error: `${job.program} ended with ${signal ?? code}` }]);
    const [{ result, error }] = await Promise.race([once(child, 'message'), ended]);
    if (error) throw new Error(error);
    return result;
  };
  const close = async () => child.kill() && exited;
  return load(ask, job, { peakMegabytes: async () => peakMegabytesOf(child.pid), wasmFiles: [], close });
}

/**
 * The builds of ONNX Runtime Web that the packages ask for, which can also use WebGPU. On the CPU it gets its build for
 * wasm alone, which is smaller and has more operators.
 */
const GPU_BUILD = /\.(asyncify|jsep)(?=\.(mjs|wasm)$)/;

/**
 * Answers the page's requests to Hugging Face and to ONNX Runtime's CDN with local files.
 * @param {import('playwright-core').Page} page
 * @param {string} origin
 * @param {boolean} usesWebGpu
 */
async function redirectDownloads(page, origin, usesWebGpu) {
  /** @type {[RegExp, (...groups: string[]) => string][]} */
  const places = [
    [/^https:\/\/huggingface\.co\/.*\/(voices\/.*)/, (file) => `app/node_modules/kokoro-js/${file}`],
    [/^https:\/\/huggingface\.co\/(.*)\/resolve\/main\/(.*)/, (model, file) => `models/${model}/${file}`],
    [
      /^https:.*\/@huggingface\/transformers@3[^/]*\/(.*)/,
      (file) => `app/node_modules/kokoro-js/node_modules/onnxruntime-web/${file}`,
    ],
    [
      /^https:.*\/onnxruntime-web@[^/]*\/(.*)/,
      (file) => `app/node_modules/@huggingface/transformers/node_modules/onnxruntime-web/${file}`,
    ],
  ];
  await page.route(/^https:|\/node_modules\/.*\.jsep\./, (route) => {
    const asked = route.request().url();
    const url = usesWebGpu ? asked : asked.replace(GPU_BUILD, '');
    const [pattern, locate] = places.find(([each]) => each.test(url)) ?? [];
    if (!pattern || !locate) return url.startsWith(origin) ? route.continue({ url }) : route.abort();
    const location = origin + locate(...(pattern.exec(url)?.slice(1) ?? []));
    return route.fulfill({ status: 307, headers: { location, 'access-control-allow-origin': '*' } });
  });
}

/**
 * The page is not cross-origin isolated, as most are not, so every runtime has one thread.
 * @type {(app: string, job: Job, gpu?: boolean) => Promise<Started>}
 */
export async function startInChromium(app, job, gpu = false) {
  const browser = await launchChromium(gpu, job.device === 'webgpu');
  const files = { '/app/': app, '/models/': modelsFolder };
  const server = await serve({ isolated: false, files, headers: { 'Access-Control-Allow-Origin': '*' } });
  const page = await browser.newPage();
  /** @type {string[]} */
  const wasmFiles = [];
  page.on('request', (request) => {
    const path = request.url().split(`${server.url}app/`)[1];
    if (path?.endsWith('.wasm')) wasmFiles.push(join(app, path));
  });
  await redirectDownloads(page, server.url, job.device === 'webgpu');
  await page.goto(`${server.url}app/dist/index.html`);
  // Audio starts only after a click.
  await page.mouse.click(0, 0);

  /** @type {(request: string, job?: Job) => Promise<any>} */
  const ask = async (request, job) =>
    JSON.parse(
      await page.evaluate(`requests.${request}(${JSON.stringify(job)}).then((r) => JSON.stringify(r ?? null))`),
    );
  const peakMegabytes = async () => {
    const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
    return Math.max(...processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => peakMegabytesOf(id)));
  };
  const close = () => browser.close().finally(server.close);
  return load(ask, job, { peakMegabytes, wasmFiles, close });
}
