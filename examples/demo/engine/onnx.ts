// Loads a user's ONNX model, and profiles it on made-up inputs.
import * as tw from 'tensorweft';
import { loadOnnx, type OnnxModel, type ValueInfo } from 'tensorweft/onnx';

export interface Inspection {
  /** The model's inputs, each with a suggested shape that is likely to work. */
  inputs: (ValueInfo & { suggested: number[] })[];
  outputs: readonly ValueInfo[];
}

export interface OnnxRun {
  ms: number;
  commands: tw.Profile['commands'];
  /** The shape of each output that is a tensor. */
  shapes: (number[] | null)[];
}

let files: File[] = [];
let model: OnnxModel | undefined;

async function modelOn(device: tw.Device): Promise<OnnxModel> {
  if (model?.device === device) return model;
  forgetOnnxModel();
  const main = files.find(({ name }) => /\.onnx$/i.test(name)) ?? files[0];
  const externalData = Object.fromEntries(files.filter((file) => file !== main).map((file) => [file.name, file]));
  model = await loadOnnx(main, { device, externalData });
  return model;
}

/** Fills in an input's dynamic dimensions, assuming a batch of one photo or of one short sequence. */
function suggestShape({ shape }: ValueInfo): number[] {
  const usual = shape?.length === 4 ? [1, 3, 224, 224] : [1];
  return shape?.map((size, dim) => (typeof size === 'number' ? size : (usual[dim] ?? 16))) ?? usual;
}

/** Loads the model among `chosen`. The other files are its external data. */
export async function inspectOnnx(chosen: File[], device: tw.Device): Promise<Inspection> {
  files = chosen;
  forgetOnnxModel();
  const { inputs, outputs } = await modelOn(device);
  const required = inputs.filter(({ optional }) => !optional);
  return { inputs: required.map((input) => ({ ...input, suggested: suggestShape(input) })), outputs };
}

/** Times and profiles the last model, on required inputs of these shapes. */
export async function runOnnx(shapes: number[][], device: tw.Device): Promise<OnnxRun> {
  const loaded = await modelOn(device);
  const required = loaded.inputs.filter(({ optional }) => !optional);
  const feeds = tw.scope(() =>
    Object.fromEntries(
      required.map(({ name, kind, dtype }, index) => {
        const type = dtype ?? 'float32';
        // Ones are valid both as token ids and as masks.
        const value = (type.startsWith('float') ? tw.rand(shapes[index]) : tw.ones(shapes[index])).to(type);
        return [name, kind === 'sequence' ? [value] : value];
      }),
    ),
  );
  const run = () =>
    tw.scope(() => {
      const results = loaded.run<Record<string, unknown>>(feeds);
      return loaded.outputs.map(({ name }) =>
        results[name] instanceof tw.Tensor ? results[name].to('cpu').shape : null,
      );
    });
  try {
    await loaded.warmup(feeds);
    run();
    const start = performance.now();
    const outputShapes = run();
    return { ms: performance.now() - start, shapes: outputShapes, commands: tw.profile(run).commands };
  } finally {
    for (const feed of Object.values(feeds).flat()) feed.dispose();
  }
}

/** Frees the model, so that it is loaded again from its files. */
export function forgetOnnxModel(): void {
  model?.dispose();
  model = undefined;
}
