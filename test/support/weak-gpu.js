// For a page: a WebGL context that can be made to behave like a small or a failing GPU.

/** The least that WebGL 2 GPUs in use offer. Going past it throws. */
const LIMITS = { MAX_TEXTURE_SIZE: 4096, MAX_DRAW_BUFFERS: 4, MAX_COLOR_ATTACHMENTS: 4, MAX_TEXTURE_IMAGE_UNITS: 16 };

export function weakGpu() {
  const gl = new OffscreenCanvas(1, 1).getContext('webgl2');
  const gpu = { gl, loss: gl.getExtension('WEBGL_lose_context'), isFull: false };
  let ranOut = false;

  const intercept = (name, replacement) => {
    const original = gl[name].bind(gl);
    gl[name] = (...args) => replacement(() => original(...args), ...args);
  };
  const limit = (name, value) => {
    if (value > LIMITS[name]) throw new Error(`${value} is past ${name}`);
  };
  const limitNames = Object.keys(LIMITS);
  intercept('getParameter', (proceed, asked) => LIMITS[limitNames.find((name) => gl[name] === asked)] ?? proceed());
  intercept('drawBuffers', (proceed, buffers) => limit('MAX_DRAW_BUFFERS', buffers.length) ?? proceed());
  intercept('activeTexture', (proceed, unit) => limit('MAX_TEXTURE_IMAGE_UNITS', unit - gl.TEXTURE0 + 1) ?? proceed());
  for (const name of ['texStorage2D', 'texStorage3D']) {
    intercept(name, (proceed, _target, _levels, _format, width, height) => {
      limit('MAX_TEXTURE_SIZE', Math.max(width, height));
      // As a driver does: the texture is left without storage, and only getError tells.
      if (gpu.isFull) ranOut = true;
      else proceed();
    });
  }
  intercept('getError', (proceed) => {
    const error = ranOut ? gl.OUT_OF_MEMORY : proceed();
    ranOut = false;
    return error;
  });
  return gpu;
}

/** What an attempt gives, or the code of its error. */
export const outcome = (attempt) => Promise.try(attempt).catch((error) => error.code ?? String(error));
