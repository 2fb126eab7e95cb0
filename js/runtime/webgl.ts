// The WebGL context is made here, on first use; everything drawn with it is in cpp/webgl.
import { TensorweftError } from '../errors.js';
import type { Device } from '../types.js';
import { NativeFunction } from './message.js';
import { native } from './native.js';

const ATTRIBUTES: WebGLContextAttributes = {
  alpha: false,
  antialias: false,
  depth: false,
  stencil: false,
  powerPreference: 'high-performance',
};

let context: WebGL2RenderingContext | null | undefined;
let installed = false;

export function useContext(gl: WebGL2RenderingContext | undefined): void {
  context = gl;
}

function createContext(): WebGL2RenderingContext | null {
  // Some browsers have an OffscreenCanvas that offers only 2D.
  const offscreen =
    typeof OffscreenCanvas === 'undefined' ? null : new OffscreenCanvas(1, 1).getContext('webgl2', ATTRIBUTES);
  if (offscreen || typeof document === 'undefined') return offscreen;
  return document.createElement('canvas').getContext('webgl2', ATTRIBUTES);
}

function usableContext(): WebGL2RenderingContext | null {
  if (context === undefined) context = createContext();
  return context?.isContextLost() === false ? context : null;
}

/** Makes the 'webgl' device ready, or says why it cannot be. */
export function prepareWebGl(caller: string): void {
  if (installed) return;
  const gl = usableContext();
  if (!gl) {
    throw new TensorweftError(
      'DEVICE_UNAVAILABLE',
      `${caller}: the 'webgl' device needs WebGL 2, which is not available here; use 'cpu', or see tw.devices()`,
    );
  }
  const { GL } = native(caller).module;
  GL.makeContextCurrent(GL.registerContext(gl, { majorVersion: 2 }));
  new NativeFunction('install_webgl', caller).call([gl.getExtension('KHR_parallel_shader_compile') !== null]);
  installed = true;
}

/** Copies an image into the texture that C++ has just bound. */
export function uploadImage(image: TexImageSource, width: number, height: number): void {
  const gl = context as WebGL2RenderingContext;
  gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, height, gl.RGBA_INTEGER, gl.UNSIGNED_BYTE, image);
}

/** The devices that work here. */
export function devices(): Device[] {
  native('devices');
  return usableContext() ? ['cpu', 'webgl'] : ['cpu'];
}
