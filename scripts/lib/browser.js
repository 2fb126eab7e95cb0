// Opens the project's files in headless Chromium, for tests, benchmarks and examples.
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { chromium as playwright } from 'playwright-core';
import { root } from './shell.js';
import { chromium } from './toolchain.js';

/** @type {Record<string, string>} */
const CONTENT_TYPES = { '.js': 'text/javascript', '.wasm': 'application/wasm', '.html': 'text/html' };
const IMPORTS = {
  tensorweft: '/dist/browser/index.js',
  ...Object.fromEntries(['io', 'onnx', 'inline'].map((entry) => [`tensorweft/${entry}`, `/dist/browser/${entry}.js`])),
};
const BLANK_PAGE = `<!doctype html><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

/**
 * @typedef {object} PageOptions
 * @property {boolean} [isolated] Whether the page is cross-origin isolated, as threads need.
 * @property {boolean} [gpu] Whether to use the real GPU, and not the software renderer.
 * @property {Record<string, string>} [files] Files from outside the project, by the path to serve them at.
 */

/** @param {PageOptions} options */
async function serve({ isolated = true, files = {} }) {
  const isolation = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url ?? '/', 'http://localhost');
    const file = files[pathname] ?? join(root, pathname);
    const found = pathname === '/' || statSync(file, { throwIfNoEntry: false })?.isFile();
    const type = CONTENT_TYPES[pathname === '/' ? '.html' : extname(pathname)] ?? 'application/octet-stream';
    response.writeHead(found ? 200 : 404, { 'Content-Type': type, ...(isolated && isolation) });
    if (found && pathname !== '/') createReadStream(file).pipe(response);
    else response.end(found ? BLANK_PAGE : '');
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(null)));
  return server;
}

/**
 * A blank page that can import 'tensorweft', and any file of the project by its path.
 * @param {PageOptions} [options]
 */
export async function openPage(options = {}) {
  const renderer = options.gpu ? ['--enable-gpu', '--ignore-gpu-blocklist'] : ['--use-angle=swiftshader'];
  const browser = await playwright.launch({
    executablePath: await chromium(),
    args: [...renderer, '--enable-unsafe-swiftshader', '--disable-quic'],
  });
  const server = await serve(options);
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${port}/`);
  const close = async () => {
    await browser.close();
    server.close();
  };
  return { page, close };
}
