import { openPage } from '../lib/browser.js';

/**
 * What is wrong with each of ONNX's cases whose name matches, or null, from a page that has `build/onnx-cases.json`.
 * @param {string} device
 * @param {string} pattern
 * @returns {Promise<Record<string, string | null>>}
 */
export async function runCases(device, pattern) {
  const { page, close } = await openPage({ gpu: true });
  try {
    const call = `judgeAll('/build/onnx-cases.json', ...${JSON.stringify([device, pattern])})`;
    return await page.evaluate(`import('/test/support/onnx-cases.js').then(({ judgeAll }) => ${call})`);
  } finally {
    await close();
  }
}
