// A file server on the loopback interface, for tests and benchmarks.
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { root } from './shell.js';

/** What makes a page cross-origin isolated, as threads need. */
export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};
const IMPORTS = {
  tensorweft: '/dist/browser/index.js',
  ...Object.fromEntries(
    ['io', 'onnx', 'ort', 'inline'].map((entry) => [`tensorweft/${entry}`, `/dist/browser/${entry}.js`]),
  ),
};
const BLANK_PAGE = `<!doctype html><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

/**
 * @typedef {object} ServerOptions
 * @property {boolean} [isolated] Whether pages are cross-origin isolated.
 * @property {Record<string, string>} [files] What to serve besides the project, by path. Folders' paths end in a slash.
 * @property {Record<string, string>} [headers] More headers for every response.
 */

/**
 * Serves a blank page that can import 'tensorweft', and the project's files.
 * @param {ServerOptions} options
 */
export async function serve({ isolated = true, files = {}, headers = {} }) {
  /** @param {string} path */
  const locate = (path) => {
    const folder = Object.keys(files).find((prefix) => prefix.endsWith('/') && path.startsWith(prefix));
    return folder ? join(files[folder], path.slice(folder.length)) : (files[path] ?? join(root, path));
  };
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url ?? '/', 'http://localhost');
    const common = { ...(isolated && ISOLATION), ...headers };
    if (pathname === '/') return response.writeHead(200, { 'Content-Type': 'text/html', ...common }).end(BLANK_PAGE);
    const file = locate(pathname);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) return response.writeHead(404, common).end();
    const type = CONTENT_TYPES[extname(pathname)] ?? 'application/octet-stream';
    response.writeHead(200, { 'Content-Type': type, 'Content-Length': stats.size, ...common });
    createReadStream(file).pipe(response);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(null)));
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}/`, server, close: () => server.close().closeAllConnections() };
}
