// The WebGL context is made here, on first use; everything drawn with it is in cpp/backend/webgl.
import { TensorweftError } from '../errors.js';
import { announce } from './events.js';
import { resetExtensions, resetState } from './gl-state.js';
import { NativeFunction, nativeFunction } from './message.js';
import { native } from './native.js';
import { warn } from './warnings.js';

const ATTRIBUTES: WebGLContextAttributes = {
  alpha: false,
  antialias: false,
  depth: false,
  stencil: false,
  powerPreference: 'high-performance',
};

let context: WebGL2RenderingContext | null | undefined;
let isCallersContext = false;
let state: 'unused' | 'installed' | 'lost' = 'unused';
/** Undefined until `devices()` has run the self-test. */
let passedSelfTest: boolean | undefined;
let hasWarned = false;

const nativeSelfTest = nativeFunction<[], string>('test_webgl', 'devices');

function rendererOf(gl: WebGL2RenderingContext): string {
  // Firefox gives the real name here, and warns of the extension.
  const name: string = gl.getParameter(gl.RENDERER);
  const extension = name === 'WebKit WebGL' && gl.getExtension('WEBGL_debug_renderer_info');
  return extension ? gl.getParameter(extension.UNMASKED_RENDERER_WEBGL) : name;
}

/** Runs the self-test, which also chooses any fallbacks that the GPU needs. Undefined if it lost the context. */
function runSelfTest(gl: WebGL2RenderingContext): boolean | undefined {
  let failure: string;
  try {
    failure = nativeSelfTest();
  } catch (error) {
    if ((error as TensorweftError).code === 'DEVICE_UNAVAILABLE') return undefined;
    throw error;
  }
  if (failure && !hasWarned) {
    hasWarned = true;
    warn(`Tensorweft does not list the 'webgl' device, because ${rendererOf(gl)} failed the check of ${failure}`);
  }
  return !failure;
}

function install(gl: WebGL2RenderingContext, caller: string): void {
  const installBackend = () =>
    new NativeFunction('install_webgl', caller).call([gl.getExtension('KHR_parallel_shader_compile') !== null]);
  resetState(gl);
  const canDraw = installBackend();
  if (!canDraw && isCallersContext) {
    native(caller).module.abandonContext();
    resetExtensions(gl);
    installBackend();
  }
  state = 'installed';
  // A restored context may be on another GPU, and has none of the fallbacks that were chosen for the last.
  if (passedSelfTest !== undefined) passedSelfTest = runSelfTest(gl);
}

/** Keeps a context, and follows it through loss and restoration. */
function watchContext(gl: WebGL2RenderingContext | null): void {
  context = gl;
  gl?.canvas.addEventListener('webglcontextlost', (event) => {
    event.preventDefault(); // Asks the browser to restore it.
    if (state === 'installed') {
      state = 'lost';
      native('webgl').module.abandonContext();
    }
    announce('contextlost', 'webgl');
  });
  gl?.canvas.addEventListener('webglcontextrestored', () => {
    if (state === 'lost' && !gl.isContextLost()) install(gl, 'webgl');
    announce('contextrestored', 'webgl');
  });
}

/** Uses the caller's context in place of one of our own. */
export function useContext(gl: WebGL2RenderingContext): void {
  isCallersContext = true;
  watchContext(gl);
}

function createContext(): WebGL2RenderingContext | null {
  // Some browsers have an OffscreenCanvas that offers only 2D.
  const offscreen =
    typeof OffscreenCanvas === 'undefined' ? null : new OffscreenCanvas(1, 1).getContext('webgl2', ATTRIBUTES);
  if (offscreen || typeof document === 'undefined' || typeof WebGL2RenderingContext === 'undefined') return offscreen;
  return document.createElement('canvas').getContext('webgl2', ATTRIBUTES);
}

function usableContext(): WebGL2RenderingContext | null {
  if (context === undefined) watchContext(createContext());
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

/** Whether the 'webgl' device works here. The first call tests the GPU, if there is one. */
export function hasWebGl(): boolean {
  const gl = usableContext();
  if (!gl) return false;
  prepareWebGl('devices');
  passedSelfTest ??= runSelfTest(gl);
  return passedSelfTest === true;
}
