import { keep, type Tensor } from '../index.js';
import { retain } from '../onnx/values.js';
import { toGpuBuffer } from '../webgpu/buffers.js';
import { downloadElements, UnreadTensor } from './elements.js';

/** An output at the location 'gpu-buffer'. Its caller disposes of it. */
export class GpuTensor extends UnreadTensor {
  readonly #tensor: Tensor;
  #buffer: GPUBuffer | undefined;

  /** Takes over the handle. */
  constructor(tensor: Tensor) {
    super(tensor);
    this.#tensor = keep(tensor);
    this.dataLocation = 'gpu-buffer';
    this.downloader = () => downloadElements(tensor);
    this.disposer = () => {
      tensor.dispose();
      this.#buffer?.destroy();
    };
  }

  /** A new handle for its elements, unless they have been handed out, and so may have been changed. */
  static open(value: unknown): Tensor | undefined {
    if (!(value instanceof GpuTensor) || value.location !== 'gpu-buffer' || value.#buffer) return undefined;
    const tensor = value.#tensor;
    return `${value.dims}` === `${tensor.shape}` ? retain(tensor) : tensor.reshape(value.dims);
  }

  /** Made on demand, because most such outputs only go back in as feeds. */
  override get gpuBuffer(): unknown {
    this.ensureValid();
    this.#buffer ??= toGpuBuffer(this.#tensor) as GPUBuffer;
    return this.#buffer;
  }
}
