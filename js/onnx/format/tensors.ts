// Turns the bytes of a TensorProto into a tensor.
import { BinaryReader } from '@bufbuild/protobuf/wire';
import { type DType, frombuffer, keep, scope, stack, type Tensor } from '../../index.js';
import { concatenate } from '../../io/source.js';
import { isBulk, uploadBulk } from '../../webgpu/bulk.js';
import { fail, malformed, quoted, shapeText, within } from '../errors.js';
import { product, range } from '../lists.js';
import { Literal, staysOnHost, storedType, type Target, toWeight } from '../values.js';
import { decoding } from './protobuf.js';
import { BFLOAT16, dtypeOf, FLOAT, FLOAT64, INT4, INT32, INT64, type TensorProto, typeName, UINT4 } from './schema.js';

const EXTERNAL = 1;

export const isExternal = (proto: TensorProto): boolean => proto.dataLocation === EXTERNAL;

export const isFourBit = ({ dataType }: TensorProto): boolean => dataType === INT4 || dataType === UINT4;

export const isLoadable = (proto: TensorProto): boolean => isFourBit(proto) || dtypeOf(proto.dataType) !== undefined;

function fileType(proto: TensorProto): DType | 'bfloat16' {
  return proto.dataType === BFLOAT16 ? 'bfloat16' : (dtypeOf(proto.dataType) ?? 'uint8');
}

const itemBytes = (proto: TensorProto): number => Number(/\d+/.exec(fileType(proto)) ?? 8) / 8;

/** How many bytes a tensor's elements take. */
export function byteLength(proto: TensorProto): number {
  const count = product(proto.dims);
  if (proto.dims.some((size) => size < 0) || !Number.isSafeInteger(count)) {
    malformed(`the tensor ${quoted(proto.name ?? '')} has shape ${shapeText(proto.dims.slice(0, 16))}`);
  }
  return isFourBit(proto) ? Math.ceil(count / 2) : count * itemBytes(proto);
}

/** Small integers, and the bits of 16-bit floats, each take a whole varint. */
function fromVarints(encoded: Uint8Array, size: number): Uint8Array {
  const reader = new BinaryReader(encoded);
  const count = encoded.reduce((total, byte) => total + Number(byte < 0x80), 0);
  const items = new (size === 1 ? Uint8Array : size === 2 ? Uint16Array : size === 4 ? Uint32Array : BigInt64Array)(
    count,
  );
  decoding(() => {
    for (let i = 0; i < count; i++) items[i] = size === 8 ? BigInt(reader.int64()) : reader.uint32();
  });
  return new Uint8Array(items.buffer);
}

function inlineBytes(proto: TensorProto): Uint8Array {
  if (proto.rawData?.length) return proto.rawData;
  return proto.floats.length > 0
    ? concatenate(proto.floats)
    : fromVarints(concatenate(proto.varints), itemBytes(proto));
}

/** The values of `bits` bits in each byte of the last dimension, the lowest first. */
export function unpackBytes(bytes: Tensor, bits: number): Tensor {
  const fields = range(0, 8 / bits).map((field) => bytes.bitwiseRightShift(field * bits).bitwiseAnd(2 ** bits - 1));
  return stack(fields, -1).flatten(-2);
}

function decode(proto: TensorProto, bytes: Uint8Array): Tensor {
  const flat = frombuffer(bytes, fileType(proto));
  if (!isFourBit(proto)) return flat;
  const nibbles = unpackBytes(flat, 4).narrow(0, 0, product(proto.dims));
  return proto.dataType === INT4 ? nibbles.to('int8').bitwiseXor(8).sub(8) : nibbles;
}

function checkLength(proto: TensorProto, bytes: Uint8Array): void {
  if (bytes.length === byteLength(proto)) return;
  const form = `${typeName(proto.dataType)} ${shapeText(proto.dims)}`;
  malformed(`the tensor ${quoted(proto.name ?? '')} has ${bytes.length} bytes, which is not ${form}`);
}

/** The elements of a tensor that is an operator's table of parameters. */
export function numbersOf(proto: TensorProto): number[] {
  if (isExternal(proto)) fail('UNSUPPORTED', 'the attributes of ai.onnx.ml cannot be external data');
  const bytes = inlineBytes(proto);
  checkLength(proto, bytes);
  return scope(() => Literal.of(decode(proto, bytes)).numbers());
}

/** A tensor like those of the file, to be loaded with them. Types narrower than 32 bits are widened. */
export function protoOf(numbers: readonly number[], dtype: DType, dims: number[]): TensorProto {
  const encode = (): [number, ArrayBufferView] => {
    if (dtype === 'float64') return [FLOAT64, new Float64Array(numbers)];
    if (dtype.startsWith('float')) return [FLOAT, new Float32Array(numbers)];
    if (dtype !== 'int64') return [INT32, new Int32Array(numbers)];
    if (!numbers.every(Number.isSafeInteger)) fail('UNSUPPORTED', 'labels and keys must be integers within 2⁵³');
    return [INT64, BigInt64Array.from(numbers, BigInt)];
  };
  const [dataType, { buffer }] = encode();
  return { dims, dataType, rawData: new Uint8Array(buffer), floats: [], varints: [], strings: [], externalData: [] };
}

/** Sets `proto.loaded`, and releases the bytes. */
export function loadTensor(proto: TensorProto, target: Target, bytes = inlineBytes(proto)): Tensor | Literal {
  checkLength(proto, bytes);
  try {
    const loaded = scope(() => {
      const dtype = fileType(proto);
      const isVerbatim = !isFourBit(proto) && storedType(dtype, target) === dtype;
      if (isVerbatim && isBulk(target.device, dtype, bytes.length)) return keep(uploadBulk(bytes, proto.dims, dtype));
      const host = decode(proto, bytes).view(proto.dims).detach();
      return staysOnHost(host, target) ? Literal.of(host) : keep(toWeight(host, target));
    });
    return Object.assign(proto, { loaded, rawData: undefined, floats: [], varints: [] }).loaded;
  } catch (error) {
    throw within(`the tensor ${quoted(proto.name ?? '')}`, error);
  }
}
