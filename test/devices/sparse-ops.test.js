import * as tw from 'tensorweft';
import { onEachDevice } from '../support/devices.js';
import { CASES, failuresOf } from '../support/sparse-cases.js';

const failuresInPage = async (tw, device, name) =>
  (await import('/test/support/sparse-cases.js')).failuresOf(tw, name, device);

onEachDevice((run, device) => {
  test.each(Object.keys(CASES))('sparse %s gives the dense values and gradients', async (name) => {
    expect(device === 'cpu' ? failuresOf(tw, name, device) : await run(failuresInPage, name)).toEqual([]);
  });
});
