import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchChromium } from '../../scripts/lib/browser.js';
import { ISOLATION, serve } from '../../scripts/lib/server.js';
import { npmProgram, root } from '../../scripts/lib/shell.js';
import { firefox } from '../../scripts/lib/toolchain.js';
import { useConsumer } from '../support/consumer.js';

const { folder, installed, run } = useConsumer();

const results = { cpu: [403, 404], webgl: [403, 404] };
const THREADED = { threads: 2, threadsLimitedBy: null, warnings: [], results, complaints: [] };
const onOneThread = (reason) => ({
  threads: 1,
  threadsLimitedBy: expect.stringMatching(reason),
  warnings: [expect.stringMatching(reason)],
  results,
  complaints: [],
});

let browser;
const opened = [];
beforeAll(async () => {
  browser = await launchChromium();
});
afterEach(() => Promise.all(opened.splice(0).map((each) => each.close())));
afterAll(() => browser.close());

async function serveApp(options) {
  const server = await serve({ files: { '/app/': folder, '/favicon.ico': join(folder, 'index.html') }, ...options });
  opened.push(server);
  return server;
}

/** What a page leaves in `outcome`, with all that the console complained of. */
async function outcomeAt(url, expression = 'outcome') {
  const page = await browser.newPage();
  opened.unshift(page);
  const complaints = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await page.goto(url);
  return { ...JSON.parse(JSON.stringify(await page.evaluate(expression))), complaints };
}

async function outcomeOf(html, options, expression) {
  writeFileSync(join(folder, 'page.html'), `<!doctype html>${html}`);
  return outcomeAt(`${(await serveApp(options)).url}app/page.html`, expression);
}

const moduleTag = (source) => `<script type="module" src="${source}"></script>`;

describe('bundlers, with no configuration', () => {
  test("Vite's development server", async () => {
    const args = ['--host', '127.0.0.1', '--port', '0'];
    const vite = spawn(npmProgram('vite'), args, { cwd: folder, env: { PATH: process.env.PATH, NO_COLOR: '1' } });
    opened.push({ close: () => vite.kill() && once(vite, 'exit') });
    let printed = '';
    for await (const chunk of vite.stdout.iterator({ destroyOnReturn: false })) {
      printed += chunk;
      if (/http:\S+\/\s/.test(printed)) break;
    }
    expect(await outcomeAt(/http:\S+/.exec(printed)[0])).toMatchObject(onOneThread('not cross-origin isolated'));
  });

  test("Vite's build", async () => {
    run(npmProgram('vite'), ['build', '--base', './']);
    expect(await outcomeAt(`${(await serveApp()).url}app/dist/index.html`)).toMatchObject(THREADED);
  });

  test('webpack', async () => {
    const config = { mode: 'production', entry: './main.js', output: { path: join(folder, 'packed') } };
    const source = `require(${JSON.stringify(join(root, 'node_modules', 'webpack'))})(${JSON.stringify(config)},
      (error, stats) => console.log(JSON.stringify(error ?? stats.toJson().errors)))`;
    expect(JSON.parse(run(process.execPath, ['--eval', source]))).toEqual([]);
    expect(await outcomeOf('<script src="packed/main.js"></script>')).toMatchObject(THREADED);
  });

  test.each([
    ['main.js', 'esm', 'the bundler left out the wasm files'],
    ['main.js', 'iife', 'the bundler left out the wasm files'],
    ['inline.js', 'esm', 'tensorweft/inline embeds'],
  ])('esbuild, on %s as %s', async (entry, format, reason) => {
    run(npmProgram('esbuild'), [entry, '--bundle', '--minify', `--format=${format}`, '--outfile=out/bundle.js']);
    expect(await outcomeOf(moduleTag('out/bundle.js'))).toMatchObject({ binary: 'simd', ...onOneThread(reason) });
  });

  test('esbuild, with threads once it is told where the wasm files are', async () => {
    const source = `import * as tw from 'tensorweft'; import * as io from 'tensorweft/io';
      import { smoke } from './smoke.js';
      globalThis.outcome = smoke(tw, io, { wasm: 'node_modules/tensorweft/dist/wasm/' });`;
    run(npmProgram('esbuild'), ['--bundle', '--outfile=out/bundle.js'], { input: source });
    expect(await outcomeOf(moduleTag('out/bundle.js'))).toMatchObject(THREADED);
  });
});

describe('with no bundler', () => {
  const CORS = { 'Access-Control-Allow-Origin': '*', 'Cross-Origin-Resource-Policy': 'cross-origin' };

  test('a module from another origin', async () => {
    const { url } = await serveApp({ headers: CORS });
    expect(await outcomeOf(moduleTag(`${url}app/unbundled.js`))).toMatchObject(THREADED);
  });

  test('a classic script from another origin', async () => {
    const scripts = `${(await serveApp({ headers: CORS })).url}app/node_modules/tensorweft/dist/browser`;
    const use = `(async () => (await import('./smoke.js')).smoke(tw, await import('${scripts}/io.js')))()`;
    expect(await outcomeOf(`<script src="${scripts}/global.js"></script>`, {}, use)).toMatchObject(THREADED);
  });

  test('a Web Worker, WebGL too', async () => {
    const inWorker = `new Promise((resolve) => {
      new Worker('unbundled.js', { type: 'module' }).onmessage = ({ data }) => resolve(data);
    })`;
    expect(await outcomeOf('', {}, inWorker)).toMatchObject(THREADED);
  });

  test('a policy that allows no eval and no blobs', async () => {
    const headers = { 'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" };
    expect(await outcomeOf(moduleTag('unbundled.js'), { headers })).toMatchObject(THREADED);
  });

  test('a server that isolates only the page itself', async () => {
    writeFileSync(join(folder, 'page.html'), moduleTag('unbundled.js'));
    const { url, server } = await serveApp({ isolated: false });
    server.prependListener('request', (request, response) => {
      if (request.url.endsWith('.html')) response.setHeaders(new Headers(ISOLATION));
    });
    expect(await outcomeAt(`${url}app/page.html`)).toMatchObject({ threads: 2, results });
  });

  test('a page that is not isolated', async () => {
    const outcome = await outcomeOf(moduleTag('unbundled.js'), { isolated: false });
    expect(outcome).toMatchObject(onOneThread('the page is not cross-origin isolated'));
  });

  test('a wasm fetch that fails names the URL and what came back, and can be tried again', async () => {
    const { url } = await serve({
      files: { '/dist/wasm/': '/nowhere', '/dist/': join(installed, 'dist'), '/app/': folder },
    }).then((server) => opened.push(server) && server);
    const attempts = async () => {
      const tw = await import('tensorweft');
      const messages = [];
      for (const wasm of [undefined, '/app/index.html', '/app/node_modules/tensorweft/dist/wasm/'])
        messages.push(
          await tw.init({ wasm }).then(
            () => tw.ones(2).sum().item(),
            (error) => `${error.code} ${error.message}`,
          ),
        );
      return { messages };
    };
    expect((await outcomeAt(url, `(${attempts})()`)).messages).toEqual([
      expect.stringMatching(`^LOAD_FAILED .*${url}dist/wasm/.*wasm: the server answered 404`),
      expect.stringMatching('^LOAD_FAILED .*/app/index.html: the server answered 200 with text/html'),
      2,
    ]);
  });
});

test('Firefox', async () => {
  const report = `import './unbundled.js';
    outcome.catch(String).then((result) => fetch('/report?' + encodeURIComponent(JSON.stringify(result))));`;
  writeFileSync(join(folder, 'page.html'), `<!doctype html><script type="module">${report}</script>`);
  const { url, server } = await serveApp();
  const reported = new Promise((resolve) =>
    server.on('request', (request) => request.url.startsWith('/report?') && resolve(request.url.split('?')[1])),
  );
  const profile = join(folder, 'profile');
  mkdirSync(profile);
  const args = ['--headless', '--no-remote', '--profile', profile, `${url}app/page.html`];
  const child = spawn(await firefox(), args, { stdio: 'ignore', env: { ...process.env, HOME: profile } });
  opened.push({ close: () => child.kill() && once(child, 'exit') });

  const outcome = JSON.parse(decodeURIComponent(await reported));
  // Headless Firefox has WebGL only where the system has a driver for it.
  const expected = outcome.results?.webgl ? results : { cpu: results.cpu };
  expect(outcome).toMatchObject({ threads: 2, warnings: [], results: expected });
});
