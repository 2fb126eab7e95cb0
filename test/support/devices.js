import * as tw from 'tensorweft';
import { usePage } from './browser.js';

/**
 * Declares tests for each device: 'cpu' here, and 'webgl' in Chromium. `define` gets a function that runs
 * `body(tw, device, argument)` on the device and gives what it returns, through JSON.
 */
export function onEachDevice(define) {
  describe("on 'cpu'", () => {
    beforeAll(() => tw.init());
    define(async (body, argument) => JSON.parse(JSON.stringify(await body(tw, 'cpu', argument))), 'cpu');
  });
  describe("on 'webgl'", () => {
    const inPage = usePage();
    define((body, argument) => inPage(`(tw, argument) => (${body})(tw, 'webgl', argument)`, argument), 'webgl');
  });
}

/** Matches numbers, or arrays of them, that agree to about this many decimal places. */
export const near = (expected, digits = 4) =>
  Array.isArray(expected) ? expected.map((each) => near(each, digits)) : expect.closeTo(expected, digits);
