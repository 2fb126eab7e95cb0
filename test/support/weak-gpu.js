// For a page: a WebGL context that can be made to behave like a small GPU, a failing one, or one with a faulty driver.
import { isFragmentShader, violationsOf } from './glsl-subset.js';

/** The least that WebGL 2 GPUs in use offer. Going past a reported limit throws. */
const LIMITS = { MAX_TEXTURE_SIZE: 4096, MAX_DRAW_BUFFERS: 4, MAX_COLOR_ATTACHMENTS: 4, MAX_TEXTURE_IMAGE_UNITS: 16 };
const BITS_PER_TARGET = 128;

/** What can be told of a shader from its text. */
export const traitsOf = (source) => ({
  tier: !source.includes('uniform ivec4 sizes')
    ? 'specialised'
    : /^#define \w+ \(\d+\)$/m.test(source)
      ? 'prepared'
      : 'generic',
  productTargets: source.includes('A_LAYOUT') ? Number(/#define TILE_ROWS (\d)/.exec(source)[1]) : 0,
});

/** Makes each shader that computes in `type` apply `expression` to the `bits` of every texel that it fetches. */
const onFetch = (type, expression) => (source) => {
  if (!source.includes(`#define V ${type}`)) return source;
  const fault = `uvec4 fault(uvec4 bits) { return ${expression}; }
    #define faultyFetch(sampler, at, level) fault(texelFetch(sampler, at, level))`;
  return source.replaceAll('texelFetch(', 'faultyFetch(').replace('uniform ivec4', `${fault}\nuniform ivec4`);
};

/** Ways to compile a shader wrongly. Each rewrites its text. */
const MISCOMPILATIONS = {
  '16-bit integers': onFetch('ivec4', 'bits & 0xffffu'),
  '11-bit mantissas': onFetch('vec4', 'bits & ~0x1fffu'),
  // An infinity or a NaN becomes a large finite number.
  'fast math': onFetch('vec4', 'bits - (uvec4(equal(bits & 0x7f800000u, uvec4(0x7f800000u))) << 23)'),
};

/**
 * The driver refuses any shader outside glsl-subset.js. Options add more:
 * - `drawBuffers`: the number that it reports.
 * - `maxColorBits`: its cap on a pixel's bits over all render targets, as in ANGLE on Metal. With `hidesCap`, it calls a
 *   larger framebuffer complete, and drops the draws to it without an error.
 * - `maxTextureBytes`: its cap on one texture.
 * - `refuses`: it fails to compile the shaders that have these traits.
 * - `miscompiles`: one of `MISCOMPILATIONS`, for the shaders that have the traits in `affects`.
 */
export function weakGpu({
  drawBuffers = LIMITS.MAX_DRAW_BUFFERS,
  maxColorBits = Number.POSITIVE_INFINITY,
  hidesCap = false,
  maxTextureBytes = Number.POSITIVE_INFINITY,
  refuses,
  miscompiles,
  affects = {},
} = {}) {
  const gl = new OffscreenCanvas(1, 1).getContext('webgl2');
  /** `drawnWith` has the traits of the program of each draw. */
  const gpu = { gl, loss: gl.getExtension('WEBGL_lose_context'), isFull: false, drawnWith: [] };
  let pendingError = gl.NO_ERROR;

  const intercept = (name, replacement) => {
    const original = gl[name].bind(gl);
    gl[name] = (...args) => replacement((...changed) => original(...(changed.length > 0 ? changed : args)), ...args);
  };
  intercept('getError', (proceed) => {
    const error = pendingError || proceed();
    pendingError = gl.NO_ERROR;
    return error;
  });

  const limits = { ...LIMITS, MAX_DRAW_BUFFERS: drawBuffers, MAX_COLOR_ATTACHMENTS: drawBuffers };
  const limit = (name, value) => {
    if (value > limits[name]) throw new Error(`${value} is past ${name}`);
  };
  const limitNames = Object.keys(limits);
  intercept('getParameter', (proceed, asked) => limits[limitNames.find((name) => gl[name] === asked)] ?? proceed());
  intercept('activeTexture', (proceed, unit) => limit('MAX_TEXTURE_IMAGE_UNITS', unit - gl.TEXTURE0 + 1) ?? proceed());
  for (const name of ['texStorage2D', 'texStorage3D']) {
    intercept(name, (proceed, _target, _levels, _format, width, height, layers = 1) => {
      limit('MAX_TEXTURE_SIZE', Math.max(width, height));
      // As a driver does: the texture is left without storage, and only getError tells.
      if (16 * width * height * layers > maxTextureBytes) pendingError = gl.INVALID_OPERATION;
      else if (gpu.isFull) pendingError = gl.OUT_OF_MEMORY;
      else proceed();
    });
  }

  const targetCounts = new WeakMap();
  let framebuffer = null;
  const isOverCap = () => BITS_PER_TARGET * (targetCounts.get(framebuffer) ?? 1) > maxColorBits;
  intercept('bindFramebuffer', (proceed, _target, bound) => {
    framebuffer = bound;
    proceed();
  });
  intercept('deleteFramebuffer', (proceed, deleted) => {
    if (deleted === framebuffer) framebuffer = null;
    proceed();
  });
  intercept('drawBuffers', (proceed, buffers) => {
    limit('MAX_DRAW_BUFFERS', buffers.length);
    targetCounts.set(framebuffer, buffers.length);
    proceed();
  });
  intercept('checkFramebufferStatus', (proceed) => (isOverCap() && !hidesCap ? gl.FRAMEBUFFER_UNSUPPORTED : proceed()));

  const traits = new WeakMap();
  let program = null;
  intercept('shaderSource', (proceed, shader, source) => {
    if (!isFragmentShader(source)) return proceed();
    traits.set(shader, traitsOf(source));
    const has = (wanted) => Object.entries(wanted).every(([name, value]) => traitsOf(source)[name] === value);
    const [problem] = [...violationsOf(source), ...(refuses && has(refuses) ? ['too complex'] : [])];
    if (problem) return proceed(shader, `${source}\n#error ${problem}\n`);
    return proceed(shader, miscompiles && has(affects) ? MISCOMPILATIONS[miscompiles](source) : source);
  });
  intercept('attachShader', (proceed, target, shader) => {
    if (traits.has(shader)) traits.set(target, traits.get(shader));
    proceed();
  });
  intercept('useProgram', (proceed, used) => {
    program = used;
    proceed();
  });
  intercept('drawArrays', (proceed) => {
    gpu.drawnWith.push(traits.get(program));
    if (!isOverCap()) proceed();
    else if (!hidesCap) pendingError = gl.INVALID_FRAMEBUFFER_OPERATION;
  });
  return gpu;
}

/** What an attempt gives, or the code of its error. */
export const outcome = (attempt) => Promise.try(attempt).catch((error) => error.code ?? String(error));
