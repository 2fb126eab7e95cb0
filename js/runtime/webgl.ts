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

/**
 * Fires 'contextlost' when the browser takes away the WebGL context, and with it every tensor on 'webgl', and
 * 'contextrestored' when that device works again.
 */
export const events: EventTarget = new EventTarget();

let context: WebGL2RenderingContext | null | undefined;
let state: 'unused' | 'installed' | 'lost' = 'unused';

function install(gl: WebGL2RenderingContext, caller: string): void {
  new NativeFunction('install_webgl', caller).call([gl.getExtension('KHR_parallel_shader_compile') !== null]);
  state = 'installed';
}

/** Takes over a context, and follows it through loss and restoration. */
export function useContext(gl: WebGL2RenderingContext | null | undefined): void {
  context = gl;
  gl?.canvas.addEventListener('webglcontextlost', (event) => {
    event.preventDefault(); // Asks the browser to restore it.
    if (state === 'installed') {
      state = 'lost';
      native('webgl').module.abandonContext();
    }
    events.dispatchEvent(new Event('contextlost'));
  });
  gl?.canvas.addEventListener('webglcontextrestored', () => {
    if (state === 'lost' && !gl.isContextLost()) install(gl, 'webgl');
    events.dispatchEvent(new Event('contextrestored'));
  });
}

function createContext(): WebGL2RenderingContext | null {
  // Some browsers have an OffscreenCanvas that offers only 2D.
  const offscreen =
    typeof OffscreenCanvas === 'undefined' ? null : new OffscreenCanvas(1, 1).getContext('webgl2', ATTRIBUTES);
  if (offscreen || typeof document === 'undefined' || typeof WebGL2RenderingContext === 'undefined') return offscreen;
  return document.createElement('canvas').getContext('webgl2', ATTRIBUTES);
}

function usableContext(): WebGL2RenderingContext | null {
  if (context === undefined) useContext(createContext());
  return context?.isContextLost() === false ? context : null;
}

/** Makes the 'webgl' device ready, or says why it cannot be. */
export function prepareWebGl(caller: string): void {
  if (state === 'installed') return;
  const gl = usableContext();
  if (!gl) {
    const problem = context
      ? "the WebGL context was lost; use 'cpu', or wait for 'contextrestored' on tw.events"
      : "the 'webgl' device needs WebGL 2, which is not available here; use 'cpu', or see tw.devices()";
    throw new TensorweftError('DEVICE_UNAVAILABLE', `${caller}: ${problem}`);
  }
  const { GL } = native(caller).module;
  if (state === 'unused') GL.makeContextCurrent(GL.registerContext(gl, { majorVersion: 2 }));
  install(gl, caller);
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
