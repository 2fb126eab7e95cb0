import * as tw from 'tensorweft';
import { usePage, useWebGpu } from './browser.js';

/** `DEVICES=webgpu npm test` leaves out the other devices. */
const CHOSEN = process.env.DEVICES?.split(',') ?? ['cpu', 'webgl', 'webgpu'];

/**
 * Declares tests for each GPU device: 'webgl' in Chromium, and 'webgpu' in another Node.js process. `define` gets a
 * function that runs `body(tw, device, argument)` on the device and gives what it returns, through JSON.
 */
export function onEachGpu(define) {
  for (const [device, use] of Object.entries({ webgl: usePage, webgpu: useWebGpu })) {
    if (!CHOSEN.includes(device)) continue;
    describe(`on '${device}'`, () => {
      const there = use();
      define((body, argument) => there(`(tw, argument) => (${body})(tw, '${device}', argument)`, argument), device);
    });
  }
}

/** The same for 'cpu', in this process, and for each GPU device. */
export function onEachDevice(define) {
  if (CHOSEN.includes('cpu')) {
    describe("on 'cpu'", () => {
      beforeAll(() => tw.init());
      define(async (body, argument) => JSON.parse(JSON.stringify(await body(tw, 'cpu', argument))), 'cpu');
    });
  }
  onEachGpu(define);
}

/** Matches numbers, or arrays of them, that agree to about this many decimal places. */
export const near = (expected, digits = 4) =>
  Array.isArray(expected) ? expected.map((each) => near(each, digits)) : expect.closeTo(expected, digits);
