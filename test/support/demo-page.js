// Drives the demo page as a visitor would, with a stand-in for the model hub.
import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';

async function listen(handle) {
  const server = createServer(handle);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/**
 * Serves `folder`, which has a folder for each repository. Like Hugging Face, it redirects each file to storage on
 * another origin, and a page can read it only through CORS. Its `fault` may be 'no CORS', 'portal', or 'stall', which
 * sends only half of a file of weights.
 */
export async function startHub(folder) {
  const hub = { fault: null, requests: [], cancelled: [] };
  const cors = () => (hub.fault === 'no CORS' ? {} : { 'Access-Control-Allow-Origin': '*' });
  const storage = await listen(({ url }, response) => {
    if (!statSync(join(folder, url), { throwIfNoEntry: false })) return response.writeHead(404, cors()).end();
    const bytes = hub.fault === 'portal' ? Buffer.from('<h1>Sign in</h1>') : readFileSync(join(folder, url));
    response.writeHead(200, { ...cors(), 'Content-Length': bytes.length, 'Cache-Control': 'no-store' });
    if (hub.fault !== 'stall' || !url.endsWith('.safetensors')) return response.end(bytes);
    response.on('close', () => hub.cancelled.push(url)).write(bytes.subarray(0, bytes.length / 2));
  });
  const front = await listen(({ url }, response) => {
    hub.requests.push(url);
    response.writeHead(302, { ...cors(), Location: storage.origin + url.replace('/resolve/main', '') }).end();
  });
  const close = () => {
    for (const server of [front, storage]) server.close();
  };
  return Object.assign(hub, { origin: front.origin, close });
}

/**
 * Opens the page in a new profile, where the functions `inWorkers` and `inPage` run before the page's own scripts.
 * `mishaps` collects uncaught errors, uploads, and requests to any other site.
 */
export async function visit(browser, url, hub, { width = 1200, inWorkers, inPage } = {}) {
  const context = await browser.newContext({
    permissions: ['camera', 'clipboard-read', 'clipboard-write'],
    viewport: { width, height: 800 },
  });
  const mishaps = [];
  await context.route(
    ({ hostname }) => hostname !== '127.0.0.1',
    (route) => {
      const { origin, pathname } = new URL(route.request().url());
      const headers = { Location: hub.origin + pathname, 'Access-Control-Allow-Origin': '*' };
      if (origin === 'https://huggingface.co') return route.fulfill({ status: 307, headers });
      mishaps.push(`a request to ${origin}`);
      return route.abort();
    },
  );
  context.on('request', (request) => request.method() === 'GET' || mishaps.push(`an upload to ${request.url()}`));
  if (inPage) await context.addInitScript(inPage);
  if (inWorkers) {
    await context.route('**/assets/worker-*.js', async (route) => {
      const response = await route.fetch();
      return route.fulfill({ response, body: `(${inWorkers})();\n${await response.text()}` });
    });
  }
  const page = await context.newPage();
  page.setDefaultTimeout(120_000);
  page.on('pageerror', (error) => mishaps.push(error.message));

  const text = (selector) => page.locator(selector).first().textContent();
  const visitor = {
    page,
    mishaps,
    text,
    ready: () => page.waitForSelector('#check:not([inert])'),
    state: (panel) => page.getAttribute(panel, 'data-state'),
    choose: (device) => page.click(`#device label:has-text("${device}")`),
    waitForText: (selector, hasText) => page.locator(selector, { hasText }).first().waitFor(),
    /** Waits until a panel's job is over, and gives its state and its message. */
    async outcome(panel) {
      await page.waitForSelector(`${panel}:is([data-state=idle], [data-state=failed])`);
      return `${await visitor.state(panel)}: ${await text(`${panel} .message`)}`;
    },
  };
  await page.goto(url);
  await visitor.ready();
  return visitor;
}
