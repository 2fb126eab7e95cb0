// The parts of onnx.proto that decide what a model computes, as types and as tables for the decoder.
import type { DType, Tensor } from '../../index.js';
import type { Literal } from '../values.js';
import type { Schema } from './protobuf.js';

const DTYPES: Record<number, DType> = {
  1: 'float32',
  2: 'uint8',
  3: 'int8',
  4: 'uint16',
  5: 'int16',
  6: 'int32',
  7: 'int64',
  9: 'bool',
  10: 'float16',
  11: 'float64',
  12: 'uint32',
  16: 'float32',
};
export const [FLOAT, INT16, INT32, INT64, STRING, FLOAT64] = [1, 5, 6, 7, 8, 11];
export const [BFLOAT16, UINT4, INT4] = [16, 21, 22];

const OTHER_TYPES: Record<number, string> = {
  8: 'string',
  13: 'uint64',
  14: 'complex64',
  15: 'complex128',
  17: 'float8e4m3fn',
  18: 'float8e4m3fnuz',
  19: 'float8e5m2',
  20: 'float8e5m2fnuz',
  21: 'uint4',
  22: 'int4',
  23: 'float4e2m1',
  24: 'float8e8m0',
  25: 'uint2',
  26: 'int2',
  27: 'float6e2m3',
  28: 'float6e3m2',
};

/** The dtype that holds one of ONNX's element types, if any does. */
export const dtypeOf = (code = 0): DType | undefined => DTYPES[code];

export const typeName = (code = 0): string => DTYPES[code] ?? OTHER_TYPES[code] ?? `number ${code}`;

export interface Entry {
  key?: string;
  value?: string;
}
const entry: Schema = { 1: ['key', 'string'], 2: ['value', 'string'] };

export interface TensorProto {
  name?: string;
  dims: number[];
  dataType?: number;
  rawData?: Uint8Array;
  /** Runs of little-endian floats. */
  floats: Uint8Array[];
  varints: Uint8Array[];
  strings: string[];
  externalData: Entry[];
  dataLocation?: number;
  /** Not from the file: what its bytes have been turned into. */
  loaded?: Tensor | Literal;
}
const tensor: Schema = {
  1: ['dims', 'int', 'repeated'],
  2: ['dataType', 'int'],
  4: ['floats', 'bytes', 'repeated'],
  5: ['varints', 'bytes', 'repeated'],
  6: ['strings', 'string', 'list'],
  7: ['varints', 'bytes', 'repeated'],
  8: ['name', 'string'],
  9: ['rawData', 'bytes'],
  10: ['floats', 'bytes', 'repeated'],
  11: ['varints', 'bytes', 'repeated'],
  13: ['externalData', () => entry, 'repeated'],
  14: ['dataLocation', 'int'],
};

export interface SparseProto {
  values?: TensorProto;
  indices?: TensorProto;
  dims: number[];
}
const sparse: Schema = { 1: ['values', () => tensor], 2: ['indices', () => tensor], 3: ['dims', 'int', 'repeated'] };

export interface TypeProto {
  tensor?: { elementType?: number; shape?: { dims: { size?: number; name?: string }[] } };
  sequence?: { element?: TypeProto };
  optional?: { element?: TypeProto };
  map?: { keyType?: number; value?: TypeProto };
}
const dimension: Schema = { 1: ['size', 'int'], 2: ['name', 'string'] };
const shape: Schema = { 1: ['dims', () => dimension, 'repeated'] };
const tensorType: Schema = { 1: ['elementType', 'int'], 2: ['shape', () => shape] };
const container: Schema = { 1: ['element', () => type] };
const map: Schema = { 1: ['keyType', 'int'], 2: ['value', () => type] };
const type: Schema = {
  1: ['tensor', () => tensorType],
  4: ['sequence', () => container],
  5: ['map', () => map],
  9: ['optional', () => container],
};

export interface ValueProto {
  name?: string;
  type?: TypeProto;
}
const value: Schema = { 1: ['name', 'string'], 2: ['type', () => type] };

export interface AttributeProto {
  name?: string;
  type?: number;
  /** In a function, the attribute of the caller that this one stands for. */
  reference?: string;
  float?: number;
  int?: number;
  string?: string;
  tensor?: TensorProto;
  sparse?: SparseProto;
  graph?: GraphProto;
  floats: number[];
  ints: number[];
  strings: string[];
}
const attribute: Schema = {
  1: ['name', 'string'],
  2: ['float', 'float'],
  3: ['int', 'int'],
  4: ['string', 'string'],
  5: ['tensor', () => tensor],
  6: ['graph', () => graph],
  7: ['floats', 'float', 'list'],
  8: ['ints', 'int', 'list'],
  9: ['strings', 'string', 'list'],
  20: ['type', 'int'],
  21: ['reference', 'string'],
  22: ['sparse', () => sparse],
};

export interface NodeProto {
  inputs: string[];
  outputs: string[];
  name?: string;
  op?: string;
  domain?: string;
  overload?: string;
  attributes: AttributeProto[];
}
const node: Schema = {
  1: ['inputs', 'string', 'repeated'],
  2: ['outputs', 'string', 'repeated'],
  3: ['name', 'string'],
  4: ['op', 'string'],
  5: ['attributes', () => attribute, 'repeated'],
  7: ['domain', 'string'],
  8: ['overload', 'string'],
};

export interface GraphProto {
  nodes: NodeProto[];
  initializers: TensorProto[];
  sparseInitializers: SparseProto[];
  inputs: ValueProto[];
  outputs: ValueProto[];
}
const graph: Schema = {
  1: ['nodes', () => node, 'repeated'],
  5: ['initializers', () => tensor, 'repeated'],
  11: ['inputs', () => value, 'repeated'],
  12: ['outputs', () => value, 'repeated'],
  15: ['sparseInitializers', () => sparse, 'repeated'],
};

export interface OpsetProto {
  domain?: string;
  version?: number;
}
const opset: Schema = { 1: ['domain', 'string'], 2: ['version', 'int'] };

export interface FunctionProto {
  op?: string;
  domain?: string;
  overload?: string;
  inputs: string[];
  outputs: string[];
  defaults: AttributeProto[];
  nodes: NodeProto[];
  opsets: OpsetProto[];
}
const definition: Schema = {
  1: ['op', 'string'],
  4: ['inputs', 'string', 'repeated'],
  5: ['outputs', 'string', 'repeated'],
  7: ['nodes', () => node, 'repeated'],
  9: ['opsets', () => opset, 'repeated'],
  10: ['domain', 'string'],
  11: ['defaults', () => attribute, 'repeated'],
  13: ['overload', 'string'],
};

export interface ModelProto {
  irVersion?: number;
  graph: GraphProto;
  opsets: OpsetProto[];
  metadata: Entry[];
  functions: FunctionProto[];
}
export const MODEL: Schema = {
  1: ['irVersion', 'int'],
  7: ['graph', () => graph, 'streamed'],
  8: ['opsets', () => opset, 'repeated'],
  14: ['metadata', () => entry, 'repeated'],
  25: ['functions', () => definition, 'repeated'],
};
