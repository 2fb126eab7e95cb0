// Finds out which shaders the library runs, by watching this worker's calls of WebGL and WebGPU.

export interface Shader {
  device: 'webgl' | 'webgpu';
  source: string;
}

/** The library ends each batch with this kernel, to learn whether the batch ran. */
const BOOKKEEPING = 'progress';

/** The source of each program, module and pipeline. */
const sources = new WeakMap<object, string>();
let used = new Map<string, Shader>();

function use(device: Shader['device'], program: object | null): void {
  const source = program && sources.get(program);
  if (source) used.set(source, { device, source });
}

function inherit(heir: object, from: object): void {
  const source = sources.get(from);
  if (source) sources.set(heir, source);
}

/** Calls `listener` after each call of a method of a global class, if the browser has that class. */
function watch<Args extends unknown[]>(type: string, method: string, listener: (result: never, ...args: Args) => void) {
  const prototype = Reflect.get(globalThis, type)?.prototype;
  const original = prototype?.[method];
  if (!original) return;
  prototype[method] = function (...args: Args) {
    const result = original.apply(this, args);
    listener(result as never, ...args);
    return result;
  };
}

/** Call this once, before the library makes any shader. */
export function watchShaders(): void {
  watch('WebGL2RenderingContext', 'shaderSource', (_, shader: WebGLShader, source: string) => {
    if (!source.includes('gl_Position')) sources.set(shader, source);
  });
  watch('WebGL2RenderingContext', 'attachShader', (_, program: WebGLProgram, shader: WebGLShader) =>
    inherit(program, shader),
  );
  watch('WebGL2RenderingContext', 'useProgram', (_, program: WebGLProgram | null) => use('webgl', program));

  watch('GPUDevice', 'createShaderModule', (module: object, { label, code }: { label?: string; code: string }) => {
    if (label !== BOOKKEEPING) sources.set(module, code);
  });
  type Descriptor = { compute: { module: object } };
  watch('GPUDevice', 'createComputePipeline', (pipeline: object, { compute }: Descriptor) =>
    inherit(pipeline, compute.module),
  );
  watch('GPUDevice', 'createComputePipelineAsync', (made: Promise<object>, { compute }: Descriptor) =>
    made.then((pipeline) => inherit(pipeline, compute.module)).catch(() => {}),
  );
  watch('GPUComputePassEncoder', 'setPipeline', (_, pipeline: object) => use('webgpu', pipeline));
}

/** The shaders that have run since the last call, in the order of their first use. */
export function takeShaders(): Shader[] {
  const shaders = [...used.values()];
  used = new Map();
  return shaders;
}
