// A context that the caller has drawn with may be in any state. The back end binds its own program, framebuffer,
// viewport and textures for each draw, and relies on all that is reset here.

const CAPABILITIES = [
  'BLEND',
  'CULL_FACE',
  'DEPTH_TEST',
  'DITHER',
  'POLYGON_OFFSET_FILL',
  'RASTERIZER_DISCARD',
  'SAMPLE_ALPHA_TO_COVERAGE',
  'SAMPLE_COVERAGE',
  'SCISSOR_TEST',
  'STENCIL_TEST',
] as const;

const PIXEL_STORE_ZEROS = [
  'PACK_ROW_LENGTH',
  'PACK_SKIP_PIXELS',
  'PACK_SKIP_ROWS',
  'UNPACK_FLIP_Y_WEBGL',
  'UNPACK_IMAGE_HEIGHT',
  'UNPACK_PREMULTIPLY_ALPHA_WEBGL',
  'UNPACK_ROW_LENGTH',
  'UNPACK_SKIP_IMAGES',
  'UNPACK_SKIP_PIXELS',
  'UNPACK_SKIP_ROWS',
] as const;

/** The most texture units that a shader of ours reads. */
const TEXTURE_UNITS = 16;

/** Resets the state of core WebGL 2. */
export function resetState(gl: WebGL2RenderingContext): void {
  for (const name of CAPABILITIES) gl.disable(gl[name]);
  gl.colorMask(true, true, true, true);

  for (const name of PIXEL_STORE_ZEROS) gl.pixelStorei(gl[name], 0);
  gl.pixelStorei(gl.PACK_ALIGNMENT, 4);
  gl.pixelStorei(gl.UNPACK_ALIGNMENT, 4);
  gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.BROWSER_DEFAULT_WEBGL);
  if ('unpackColorSpace' in gl) gl.unpackColorSpace = 'srgb';
  gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
  gl.bindBuffer(gl.PIXEL_UNPACK_BUFFER, null);

  // A sampler object overrides a texture's filter, and an integer texture with a linear one reads as zeros.
  for (let unit = 0; unit < TEXTURE_UNITS; unit++) gl.bindSampler(unit, null);
  if (gl.getParameter(gl.TRANSFORM_FEEDBACK_ACTIVE)) gl.endTransformFeedback();
  // WebGL refuses to draw while an enabled attribute has no buffer, even if no shader reads it.
  gl.bindVertexArray(gl.createVertexArray());
}

/** Resets the state that extensions add. Chromium logs a warning when asked for these, so this waits until a draw fails. */
export function resetExtensions(gl: WebGL2RenderingContext): void {
  const polygons = gl.getExtension('WEBGL_polygon_mode');
  polygons?.polygonModeWEBGL(gl.FRONT_AND_BACK, polygons.FILL_WEBGL);
  const clipping = gl.getExtension('WEBGL_clip_cull_distance');
  const distances = clipping ? gl.getParameter(clipping.MAX_CLIP_DISTANCES_WEBGL) : 0;
  for (let i = 0; i < distances; i++) gl.disable(clipping.CLIP_DISTANCE0_WEBGL + i);
}
