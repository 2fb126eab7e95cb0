import { type Device, type Tensor, TensorweftError } from '../index.js';
import { LOADING, onProgress, type Progress } from '../io/loading.js';
import { beginningOf, failAsLookalike } from '../io/lookalikes.js';
import { type ByteReader, type Source, withReader } from '../io/source.js';
import { options as checked, oneOf, ruled, toggle } from '../nn/options.js';
import { kind } from '../ops/parameters.js';
import { capabilities } from '../runtime/devices.js';
import { isPlainObject } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import { optimiseDecoder } from './decoders.js';
import { fail, malformed, within } from './errors.js';
import { readExternal } from './format/external.js';
import { FileStream, ProgressMeter } from './format/files.js';
import { Linker } from './format/linker.js';
import { Decoder } from './format/protobuf.js';
import { MODEL, type ModelProto, type TensorProto } from './format/schema.js';
import { isExternal, isLoadable, loadTensor } from './format/tensors.js';
import { fuseAndFold } from './fusion.js';
import { graphsIn } from './graph.js';
import { Model, type OnnxModel } from './model.js';
import { INTEGER_PRODUCTS } from './ops/quantised.js';
import { foldConstants, removeDeadNodes, removeIdentities } from './simplify.js';
import { removeCommonSubexpressions } from './subexpressions.js';
import { Literal, release, type Target } from './values.js';
import { Weights } from './weights.js';

export interface OnnxOptions {
  /** Where the weights go and the model runs; 'cpu' by default. */
  device?: Device;
  /** On a GPU, 'float16' stores the weights and the values between nodes in half the bytes. */
  precision?: 'float32' | 'float16';
  /** Whether the weights become parameters, for an optimiser. */
  trainable?: boolean;
  /**
   * Lets outputs share memory with feeds, weights and earlier outputs, so that a decoder's cache grows in place when each
   * `present` is fed back as `past`. Outputs may then be strided, and must not be written to.
   */
  shareOutputs?: boolean;
  /** The files that hold weights, by the names that the model has for them. Any others are looked for beside it. */
  externalData?: Record<string, Source>;
  /** Told of the bytes read so far. The total grows if the model turns out to have external data. */
  onProgress?: (progress: Progress) => void;
  /** Stops the loading, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

const OPTIONS = [
  ...LOADING,
  oneOf('float32', 'float16')('precision', 'float32'),
  toggle('trainable', false),
  toggle('shareOutputs', false),
  ruled(kind<Record<string, Source>>(), 'an object of files by name', isPlainObject)('externalData', null),
  onProgress,
] as const;

const empty = new NativeFunction<Tensor>('empty', 'loadOnnx');

function targetOf(device: Device, half: boolean, trainable: boolean): Target {
  if (half && (capabilities(device).hasHostMemory || trainable)) {
    fail('INVALID_ARGUMENT', "precision 'float16' is for device 'webgl' or 'webgpu', and not for a trainable model");
  }
  // Fails before any download if the runtime or the device is missing.
  empty.call([[0], 'float32', device]).dispose();
  return { device, half };
}

/** Decodes a model. `onInitializer` sees each as it arrives, so that the file need never be in memory whole. */
async function readModel(
  reader: ByteReader,
  meter: ProgressMeter,
  onInitializer: (proto: TensorProto) => void,
): Promise<ModelProto> {
  const beginning = await beginningOf(reader);
  const decoder = new Decoder('initializers', (member) => onInitializer(member as TensorProto));
  try {
    const model = (await decoder.stream(new FileStream(reader, meter), MODEL)) as unknown as ModelProto;
    return model.graph ? model : malformed('this is not an ONNX model: it has no graph');
  } catch (error) {
    const isDamaged = error instanceof TensorweftError && error.code === 'INVALID_FILE';
    throw isDamaged ? failAsLookalike(reader, beginning, error.message) : error;
  }
}

function optimise({ root, initializers, defaults, newId }: Linker, weights: Weights, trainable: boolean): void {
  const isQuantised = () => graphsIn(root).some(({ nodes }) => nodes.some(({ op }) => INTEGER_PRODUCTS.includes(op)));
  if (weights.target.half && isQuantised()) {
    fail('INVALID_ARGUMENT', "a quantised model's sums overflow 'float16'; leave precision out");
  }
  const retained = new Set(defaults.values());
  removeIdentities(root);
  removeDeadNodes(root);
  if (trainable) weights.makeTrainable(root, initializers, defaults);
  fuseAndFold(root, weights, retained, newId);
  optimiseDecoder(root, weights, newId);
  removeCommonSubexpressions(root, weights);
  foldConstants(root, weights, retained);
}

/** Loads an ONNX model, from its bytes, a Blob, a Response, a stream, its URL or, in Node.js, its path. */
export async function loadOnnx(source: Source, options: OnnxOptions = {}): Promise<OnnxModel> {
  const settings = checked('loadOnnx', OPTIONS, [options]);
  const { device, signal, precision, trainable, externalData, onProgress } = settings;
  const [reading, meter] = [{ caller: 'loadOnnx', signal }, new ProgressMeter(onProgress)];
  const loaded: TensorProto[] = [];
  let weights: Weights | undefined;
  try {
    const target = { ...targetOf(device, precision === 'float16', trainable), sharesOutputs: settings.shareOutputs };
    const load = (proto: TensorProto, bytes?: Uint8Array) => {
      loaded.push(proto);
      return loadTensor(proto, target, bytes);
    };
    const model = await withReader(reading, source, (reader) =>
      readModel(reader, meter, (proto) => isLoadable(proto) && !isExternal(proto) && load(proto)),
    );

    const linker = new Linker(model);
    linker.checkDevice(device);
    for (const proto of loaded) if (!linker.constants.has(proto)) release(proto.loaded);
    const external = [...linker.constants.keys()].filter((each) => !(each instanceof Literal) && isExternal(each));
    await readExternal(external as TensorProto[], { reading, model: source, given: externalData ?? {}, meter }, load);
    meter.report();

    weights = new Weights(target);
    for (const [each, id] of linker.constants)
      weights.set(id, each instanceof Literal ? each : (each.loaded ?? load(each)));
    const metadata = Object.fromEntries(model.metadata.map(({ key = '', value = '' }) => [key, value]));
    optimise(linker, weights, trainable);
    return new Model(linker, weights, metadata);
  } catch (error) {
    for (const proto of loaded) release(proto.loaded);
    weights?.dispose();
    throw within('loadOnnx', error);
  }
}
