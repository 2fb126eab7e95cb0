import * as tw from 'tensorweft';

/**
 * The device that a `--device` option names. By default it is 'webgpu' if there is a real GPU, and otherwise 'cpu'.
 * @param {string} [name]
 * @returns {Promise<tw.Device>}
 */
export async function chooseDevice(name) {
  if (name === 'cpu') return name;
  if (name !== undefined && name !== 'webgpu') throw new Error(`--device takes cpu or webgpu, not "${name}".`);
  await tw.init({ webgpu: true });
  const gpu = tw.info().webgpu;
  if (name && !gpu) throw new Error('There is no WebGPU device here. Use --device cpu.');
  if (!gpu || (gpu.isSoftware && !name)) return 'cpu';
  console.error(`Using WebGPU, on ${gpu.adapter}.`);
  return 'webgpu';
}
