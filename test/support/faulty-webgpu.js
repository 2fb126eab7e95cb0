// A real GPUDevice that fails on request, in the ways that a software adapter never does by itself.

export async function faultyDevice() {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const { createBuffer, createShaderModule, popErrorScope } = GPUDevice.prototype;
  const gpu = { device, refusedSize: 0, spoilsShaders: false, uncaptured: [] };
  let ranOut = false;
  device.addEventListener('uncapturederror', ({ error }) => gpu.uncaptured.push(error.message));
  device.createBuffer = (descriptor) => {
    const isRefused = descriptor.size === gpu.refusedSize && descriptor.usage & GPUBufferUsage.STORAGE;
    ranOut ||= isRefused;
    return createBuffer.call(device, isRefused ? { ...descriptor, usage: 0 } : descriptor);
  };
  // The library's innermost scope is the one for lack of memory.
  device.popErrorScope = () => {
    const real = popErrorScope.call(device);
    if (!ranOut) return real;
    ranOut = false;
    return Promise.resolve(new GPUOutOfMemoryError('no memory'));
  };
  device.createShaderModule = (descriptor) =>
    createShaderModule.call(
      device,
      gpu.spoilsShaders ? { code: `${descriptor.code} const a = nonsense;` } : descriptor,
    );
  return gpu;
}

/** What a function gives, or the code of its error. */
export async function outcome(body) {
  try {
    return await body();
  } catch (error) {
    return error.code ?? String(error);
  }
}
