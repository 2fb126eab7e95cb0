// Opens the project's files in headless Chromium, for tests, benchmarks and examples.
import { chromium as playwright } from 'playwright-core';
import { serve } from './server.js';
import { chromium } from './toolchain.js';

/** Without all of these, WebGPU's software adapter cannot draw to a canvas. */
const SOFTWARE_WEBGPU = ['--enable-features=Vulkan', '--use-vulkan=swiftshader', '--use-webgpu-adapter=swiftshader'];

/**
 * @param {boolean} [gpu] Whether to use the real GPU, and not the software renderer.
 * @param {boolean} [webgpu] Whether to offer WebGPU.
 */
export async function launchChromium(gpu = false, webgpu = false) {
  const renderer = gpu ? ['--enable-gpu', '--ignore-gpu-blocklist'] : ['--use-angle=swiftshader'];
  if (webgpu) renderer.push('--enable-unsafe-webgpu', ...(gpu ? [] : SOFTWARE_WEBGPU));
  return playwright.launch({
    executablePath: await chromium(),
    args: [...renderer, '--enable-unsafe-swiftshader', '--disable-quic', '--use-fake-device-for-media-stream'],
  });
}

/**
 * A blank page that can import 'tensorweft', and any file of the project by its path.
 * @param {import('./server.js').ServerOptions & { gpu?: boolean, webgpu?: boolean }} [options]
 */
export async function openPage(options = {}) {
  const browser = await launchChromium(options.gpu, options.webgpu);
  const server = await serve(options);
  const page = await browser.newPage();
  await page.goto(server.url);
  const close = async () => {
    await browser.close();
    server.close();
  };
  return { page, close };
}
