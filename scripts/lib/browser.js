// Opens the project's files in headless Chromium, for tests, benchmarks and examples.
import { chromium as playwright } from 'playwright-core';
import { serve } from './server.js';
import { chromium } from './toolchain.js';

/** @param {boolean} [gpu] Whether to use the real GPU, and not the software renderer. */
export async function launchChromium(gpu = false) {
  const renderer = gpu ? ['--enable-gpu', '--ignore-gpu-blocklist'] : ['--use-angle=swiftshader'];
  return playwright.launch({
    executablePath: await chromium(),
    args: [...renderer, '--enable-unsafe-swiftshader', '--disable-quic', '--use-fake-device-for-media-stream'],
  });
}

/**
 * A blank page that can import 'tensorweft', and any file of the project by its path.
 * @param {import('./server.js').ServerOptions & { gpu?: boolean }} [options]
 */
export async function openPage(options = {}) {
  const browser = await launchChromium(options.gpu);
  const server = await serve(options);
  const page = await browser.newPage();
  await page.goto(server.url);
  const close = async () => {
    await browser.close();
    server.close();
  };
  return { page, close };
}
