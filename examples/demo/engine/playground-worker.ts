// Evaluates the visitor's expression. It has a thread of its own, so that an endless loop can be stopped.
import { expose } from 'comlink';
import * as tw from 'tensorweft';

export interface Evaluation {
  text: string;
  ms: number;
  /** The fragment shaders that the expression uses on 'webgl', in order. */
  shaders: string[];
}

const gl = new OffscreenCanvas(1, 1).getContext('webgl2') ?? undefined;
/** The library draws with our context, so we can see each program that it uses. */
const used = new Set<WebGLProgram>();
if (gl) {
  const { useProgram } = gl;
  gl.useProgram = (program) => {
    if (program) used.add(program);
    useProgram.call(gl, program);
  };
}

function fragmentSource(program: WebGLProgram): string[] {
  const isFragment = (shader: WebGLShader) => gl?.getShaderParameter(shader, gl.SHADER_TYPE) === gl?.FRAGMENT_SHADER;
  return (gl?.getAttachedShaders(program) ?? []).filter(isFragment).map((shader) => gl?.getShaderSource(shader) ?? '');
}

/** `eval` gives the value of the last statement, so several are allowed. */
const run = new Function('tw', 'F', 'device', 'x', 'y', 'source', 'return eval(source)');

function evaluateOn(device: tw.Device, source: string): Evaluation {
  return tw.scope(() => {
    const [x, y] = [tw.linspace(-2.5, 3, 12), tw.arange(1, 13).float()].map((each) => each.view(3, 4).to(device));
    used.clear();
    const start = performance.now();
    const values: unknown[] = [run(tw, tw.nn.functional, device, x, y, source)].flat();
    const programs = [...used];
    const text = values.map((value) =>
      value instanceof tw.Tensor || value instanceof tw.nn.Module
        ? String(value)
        : (JSON.stringify(value) ?? String(value)),
    );
    return { text: text.join('\n'), ms: performance.now() - start, shaders: programs.flatMap(fragmentSource) };
  });
}

/** The value of `source` on `device`, and the shaders that it uses on 'webgl', whichever device is chosen. */
async function evaluate(source: string, device: tw.Device): Promise<Evaluation> {
  await tw.init({ threads: 1, gl });
  const first = evaluateOn(device, source);
  // Time a second run, which has no shaders to compile.
  const { ms } = evaluateOn(device, source);
  if (device === 'webgl') return { ...first, ms };
  try {
    return { ...first, ms, shaders: evaluateOn('webgl', source).shaders };
  } catch {
    return { ...first, ms }; // There is no GPU, or the expression needs something that it lacks, such as float64.
  }
}

const playground = { evaluate };
export type Playground = typeof playground;
expose(playground);
