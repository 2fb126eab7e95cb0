// Loads a model with the first execution provider that can run it.
import { env, type InferenceSession } from 'onnxruntime-common';
import { describe } from '../errors.js';
import { type Device, devices, init, TensorweftError } from '../index.js';
import type { Source } from '../io/source.js';
import { fail, quoted } from '../onnx/errors.js';
import { loadOnnx } from '../onnx/load.js';
import type { OnnxModel } from '../onnx/model.js';
import { arrayOf, externalFiles, type SessionOptions } from './options.js';

type Provider = InferenceSession.ExecutionProviderOption & { device?: GPUDevice };

const PROVIDER_DEVICES = new Map([
  ['wasm', 'cpu'],
  ['cpu', 'cpu'],
  ['xnnpack', 'cpu'],
  ['webgl', 'webgl'],
  ['webgpu', 'webgpu'],
] as [string, Device][]);

/** What loading throws when a device cannot hold a model that another device might. */
const DEVICE_FAILURES = ['DEVICE_UNAVAILABLE', 'UNSUPPORTED', 'INVALID_DTYPE', 'LIMIT_EXCEEDED', 'OUT_OF_MEMORY'];

function providersOf({ executionProviders }: SessionOptions): Provider[] {
  const providers = arrayOf('executionProviders', executionProviders).map((each) => {
    const provider = typeof each === 'string' ? { name: each } : each;
    if (typeof provider?.name === 'string') return provider;
    return fail('INVALID_ARGUMENT', `executionProviders has ${describe(each)}, but must have names or { name }`);
  });
  return providers.length > 0 ? providers : [{ name: 'wasm' }];
}

/** In both settings of the thread count, 0 asks for the default. */
const startRuntime = ({ intraOpNumThreads }: SessionOptions) =>
  init({ threads: intraOpNumThreads || env.wasm.numThreads || undefined });

let givenDevice: GPUDevice | undefined;

/** Makes `env.webgpu.device` take the caller's device, or else give Tensorweft's. */
export function defineDeviceSetting(): void {
  Object.defineProperty(env.webgpu, 'device', {
    get: async () => givenDevice,
    set(device: GPUDevice) {
      givenDevice = device;
    },
  });
}

async function startDevice(provider: Provider): Promise<Device> {
  const device = PROVIDER_DEVICES.get(provider.name) ?? fail('DEVICE_UNAVAILABLE', 'Tensorweft does not have it');
  if (provider.name === 'webgpu') await init({ webgpu: provider.device ?? givenDevice ?? true });
  // Listing the devices would create a WebGL context.
  if (device !== 'cpu' && !devices().includes(device)) fail('DEVICE_UNAVAILABLE', 'it is not available here');
  return device;
}

export async function loadWithProviders(source: Source, options: SessionOptions): Promise<OnnxModel> {
  const [providers, externalData] = [providersOf(options), externalFiles(options)];
  await startRuntime(options);
  const failures: [name: string, error: TensorweftError][] = [];
  for (const provider of providers) {
    try {
      return await loadOnnx(source, { device: await startDevice(provider), externalData, shareOutputs: true });
    } catch (error) {
      const isLastResort = PROVIDER_DEVICES.get(provider.name) === 'cpu';
      if (isLastResort || !(error instanceof TensorweftError) || !DEVICE_FAILURES.includes(error.code)) throw error;
      failures.push([provider.name, error]);
    }
  }
  const reasons = failures.map(([name, { message }]) => `${quoted(name)}: ${message}`).join('; ');
  const code = failures.find(([, { code }]) => code !== 'DEVICE_UNAVAILABLE')?.[1].code ?? 'DEVICE_UNAVAILABLE';
  return fail(code, `no execution provider can run the model (${reasons}); add 'wasm' to fall back to the CPU`);
}
