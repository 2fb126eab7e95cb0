// Tensors as text, in the layout that PyTorch prints.
import { printOptions } from './print-options.js';
import { defaults } from './runtime/defaults.js';
import { scope } from './runtime/lifetime.js';
import type { Tensor } from './tensor.js';
import { isFloating } from './types.js';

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

function layOut(texts: string[], shape: number[], elided: boolean[], margin: number, dim = 0): string {
  const size = shape[dim];
  if (size === undefined) return texts[0] ?? '';
  const count = elided[dim] ? 2 * printOptions.edgeitems : size;
  const each = texts.length / count;
  const items = Array.from({ length: count }, (_, i) =>
    layOut(texts.slice(i * each, (i + 1) * each), shape, elided, margin, dim + 1),
  );
  const indent = ' '.repeat(margin + dim + 1);
  const isLast = dim === shape.length - 1;
  const perLine = Math.max(1, Math.floor((printOptions.linewidth - indent.length + 1) / ((items[0]?.length ?? 0) + 2)));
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
  const values = shownValues(tensor, elided);
  const format = isFloating(dtype)
    ? floatFormat(values as number[])
    : dtype === 'bool'
      ? (value: number) => String(value !== 0)
      : String;
  const texts = (values as number[]).map((value) => format(value));
  const width = texts.reduce((widest, text) => Math.max(widest, text.length), 0);
  const padded = texts.map((text) => text.padStart(width));
  return layOut(padded, shape, elided, margin);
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
  if (dtype !== defaults.dtype && (isEmpty || (dtype !== 'int64' && dtype !== 'bool'))) parts.push(`dtype='${dtype}'`);
  if (requiresGrad) parts.push('requiresGrad=true');
  return `${PREFIX}${parts.join(', ')})`;
}
