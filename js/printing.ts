// Tensors as text, in the layout that PyTorch prints.
import { printOptions } from './print-options.js';
import { defaults } from './runtime/defaults.js';
import { scope } from './runtime/lifetime.js';
import type { Tensor } from './tensor.js';
import { complexOf, isComplexType, isFloating } from './types.js';

const PREFIX = 'tensor(';

type Value = number | bigint;

/** Chooses one notation (integer, fixed or scientific) that suits all of a tensor's floats. */
function floatFormat(values: number[]): (value: number) => string {
  const sizes = values.filter((value) => Number.isFinite(value) && value !== 0).map(Math.abs);
  const [smallest, largest] = [
    sizes.reduce((a, b) => Math.min(a, b), Infinity),
    sizes.reduce((a, b) => Math.max(a, b), 0),
  ];
  const scientific = printOptions.sciMode ?? (largest / smallest > 1000 || largest > 1e8 || smallest < 1e-4);
  const whole = sizes.every(Number.isInteger);
  const format = (value: number): string => {
    if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value > 0 ? 'inf' : '-inf';
    if (Object.is(value, -0)) return `-${format(0)}`;
    if (scientific)
      return value.toExponential(printOptions.precision).replace(/([+-])(\d)$/, (_, sign, digit) => `${sign}0${digit}`);
    return whole ? `${value.toFixed(0)}.` : value.toFixed(printOptions.precision);
  };
  return format;
}

/** The values that will be shown, in row-major order. */
function shownValues(tensor: Tensor, elided: boolean[]): Value[] {
  return scope(() => {
    let shown = tensor.detach();
    for (const [dim, elides] of elided.entries()) {
      // This step makes `unfold` give exactly two windows: the first items and the last.
      if (elides)
        shown = shown
          .unfold(dim, printOptions.edgeitems, shown.size(dim) - printOptions.edgeitems)
          .movedim(-1, dim + 1)
          .flatten(dim, dim + 1);
    }
    return Array.from<Value>(shown.toTypedArray());
  });
}

/** The text of each element, and the columns to allow for one. */
interface Cells {
  texts: string[];
  width: number;
}

function aligned(values: number[], format: (value: number) => string): Cells {
  const texts = values.map((value) => format(value));
  const width = texts.reduce((widest, text) => Math.max(widest, text.length), 0);
  return { texts: texts.map((text) => text.padStart(width)), width };
}

/** Each part has a notation of its own, and only the real parts are aligned. */
function complexCells(interleaved: number[]): Cells {
  const [real, imag] = [0, 1].map((part) => {
    const values = interleaved.filter((_, i) => i % 2 === part);
    return aligned(values, floatFormat(values));
  }) as [Cells, Cells];
  const signed = (text = '') => text.trim().replace(/^(?!-)/, '+');
  return { texts: real.texts.map((text, i) => `${text}${signed(imag.texts[i])}j`), width: real.width + imag.width + 1 };
}

function layOut({ texts, width }: Cells, shape: number[], elided: boolean[], margin: number, dim = 0): string {
  const size = shape[dim];
  if (size === undefined) return texts[0] ?? '';
  const count = elided[dim] ? 2 * printOptions.edgeitems : size;
  const each = texts.length / count;
  const items = Array.from({ length: count }, (_, i) =>
    layOut({ texts: texts.slice(i * each, (i + 1) * each), width }, shape, elided, margin, dim + 1),
  );
  const indent = ' '.repeat(margin + dim + 1);
  const isLast = dim === shape.length - 1;
  const perLine = Math.max(1, Math.floor((printOptions.linewidth - indent.length + 1) / (width + 2)));
  if (elided[dim]) items.splice(printOptions.edgeitems, 0, isLast ? ' ...' : '...');
  if (!isLast) return `[${items.join(`,${'\n'.repeat(shape.length - dim - 1)}${indent}`)}]`;
  const lines = Array.from({ length: Math.ceil(items.length / perLine) }, (_, i) =>
    items.slice(i * perLine, (i + 1) * perLine).join(', '),
  );
  return `[${lines.join(`,\n${indent}`)}]`;
}

/** The nested brackets of a dense tensor, for a line that has `margin` characters before them. */
function formatElements(tensor: Tensor, margin: number): string {
  if (tensor.numel() === 0) return '[]';
  const { shape, dtype } = tensor;
  const elided = shape.map((size) => tensor.numel() > printOptions.threshold && size > 2 * printOptions.edgeitems);
  const values = shownValues(tensor, elided) as number[];
  if (isComplexType(dtype)) return layOut(complexCells(values), shape, elided, margin);
  const format = isFloating(dtype)
    ? floatFormat(values)
    : dtype === 'bool'
      ? (value: number) => String(value !== 0)
      : String;
  return layOut(aligned(values, format), shape, elided, margin);
}

/** A sparse tensor's indices and values, each on its own line, followed by its shape, nnz and layout. */
function formatSparse(tensor: Tensor): string {
  const lines = scope(() => {
    const indices =
      tensor.layout === 'sparse_csr'
        ? { crowIndices: tensor.crowIndices(), colIndices: tensor.colIndices() }
        : { indices: tensor.indices() };
    return Object.entries({ ...indices, values: tensor.values() }).map(
      ([name, part]) => `${name}=${formatElements(part, PREFIX.length + name.length + 1)}`,
    );
  });
  const summary = `shape=[${tensor.shape.join(', ')}], nnz=${tensor.nnz}, layout='${tensor.layout}'`;
  return [...lines, summary].join(`,\n${' '.repeat(PREFIX.length)}`);
}

export function formatTensor(tensor: Tensor): string {
  if (tensor.handle < 0) return `${PREFIX}disposed)`;
  const { shape, dtype, device, requiresGrad } = tensor;
  const isEmpty = tensor.nnz === 0;
  const isDense = tensor.layout === 'strided';
  const parts = [isDense ? formatElements(tensor, PREFIX.length) : formatSparse(tensor)];
  if (isDense && isEmpty && shape.length > 1) parts.push(`shape=[${shape.join(', ')}]`);
  if (device !== defaults.device) parts.push(`device='${device}'`);
  const isImplied = !isEmpty && ['int64', 'bool', complexOf(defaults.dtype)].includes(dtype);
  if (dtype !== defaults.dtype && !isImplied) parts.push(`dtype='${dtype}'`);
  if (requiresGrad) parts.push('requiresGrad=true');
  return `${PREFIX}${parts.join(', ')})`;
}
