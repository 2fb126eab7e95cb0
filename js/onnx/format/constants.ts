// The constants of a model that is being linked, and what is known about them before they are loaded.
import { fail, malformed, quoted } from '../errors.js';
import type { Table } from '../expansion.js';
import type { Id } from '../graph.js';
import type { HostType, StringTable } from '../host-values.js';
import { Literal } from '../values.js';
import { STRINGS } from './host-types.js';
import { MAX_LIST_ITEMS } from './protobuf.js';
import { dtypeOf, STRING, type TensorProto } from './schema.js';
import { numbersOf, protoOf } from './tensors.js';

/** A tensor's elements as a list. */
export const tableOf = (proto: TensorProto): Table =>
  proto.dataType === STRING
    ? { values: proto.strings, dtype: 'string' }
    : { values: numbersOf(proto), dtype: dtypeOf(proto.dataType) ?? 'uint8' };

export class Constants {
  readonly ids = new Map<TensorProto | Literal, Id>();
  readonly tensors = new Map<Id, TensorProto>();
  #tableItems = 0;

  constructor(
    private readonly newId: () => Id,
    private readonly strings: StringTable,
    private readonly hostTypes: Map<Id, HostType>,
  ) {}

  add(source: TensorProto | Literal): Id {
    const id = this.ids.get(source) ?? this.newId();
    this.ids.set(source, id);
    if (source instanceof Literal) return id;
    if (!source.dataType) malformed(`the tensor ${quoted(source.name ?? '')} has no element type`);
    this.tensors.set(id, source);
    if (source.dataType === STRING) {
      const codes = source.strings.map((each) => this.strings.codeOf(each));
      Object.assign(source, protoOf(codes, 'int32', source.dims));
      this.hostTypes.set(id, STRINGS);
    }
    return id;
  }

  /** A function can repeat a node, and so its tables, which are therefore counted again here. */
  addTable({ values, dtype }: Table, shape: number[]): Id {
    this.#tableItems += values.length;
    if (this.#tableItems > MAX_LIST_ITEMS) {
      fail('LIMIT_EXCEEDED', `with functions inlined, a model's attributes can have ${MAX_LIST_ITEMS} items`);
    }
    if (dtype !== 'string') return this.add(protoOf(values as number[], dtype, shape));
    return this.add({ ...protoOf([], 'int32', shape), dataType: STRING, strings: values as string[] });
  }
}
