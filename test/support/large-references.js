// Plain float64 loops for test/support/large-cases.js. Each gives `{ values, sizes }` for the output and then for the
// gradients, where an element's size is the sum of the magnitudes of its terms. Rounding errors are in proportion to it.

export const countOf = (shape) => shape.reduce((a, b) => a * b, 1);

class Sums {
  constructor(count) {
    this.values = new Float64Array(count);
    this.sizes = new Float64Array(count);
  }

  add(index, term) {
    this.values[index] += term;
    this.sizes[index] += Math.abs(term);
  }
}

/** An op that sums products. `forEachTerm` calls its argument with each product's positions in a, b and the output. */
const bilinear = (forEachTerm) => (a, b, gradient) => {
  const [out, forA, forB] = [gradient, a, b].map(({ length }) => new Sums(length));
  forEachTerm((i, j, k) => {
    out.add(k, a[i] * b[j]);
    forA.add(i, gradient[k] * b[j]);
    forB.add(j, gradient[k] * a[i]);
  });
  return [out, forA, forB];
};

export const matmul = (batch, m, k, n) =>
  bilinear((visit) => {
    for (let row = 0; row < batch * m; row++) {
      for (let i = 0, first = Math.floor(row / m) * k; i < k; i++) {
        for (let j = 0; j < n; j++) visit(row * k + i, (first + i) * n + j, row * n + j);
      }
    }
  });

/** For each output pixel of a sliding window: its [input pixel, position in the window] pairs. */
function windowsOf(height, width, size, stride, padding) {
  const windows = [];
  for (let top = -padding; top + size <= height + padding; top += stride) {
    for (let left = -padding; left + size <= width + padding; left += stride) {
      const taps = Array.from({ length: size * size }, (_, tap) => [
        top + Math.floor(tap / size),
        left + (tap % size),
        tap,
      ]);
      const inside = taps.filter(([y, x]) => y >= 0 && y < height && x >= 0 && x < width);
      windows.push(inside.map(([y, x, tap]) => [y * width + x, tap]));
    }
  }
  return windows;
}

export const conv2d = ([batch, channels, height, width], [outputs, depth, size], options) =>
  bilinear((visit) => {
    const { stride = 1, padding = 0, groups = 1 } = options;
    const windows = windowsOf(height, width, size, stride, padding);
    for (let plane = 0; plane < batch * outputs; plane++) {
      const output = plane % outputs;
      const first = Math.floor(plane / outputs) * channels + Math.floor((output * groups) / outputs) * depth;
      windows.forEach((window, position) => {
        for (const [pixel, tap] of window) {
          for (let c = 0; c < depth; c++) {
            visit(
              (first + c) * height * width + pixel,
              (output * depth + c) * size * size + tap,
              plane * windows.length + position,
            );
          }
        }
      });
    }
  });

/** `pick` gives the input positions that a window draws on, and the weight of each. */
const pool =
  (pick) =>
  ([batch, channels, height, width], size, stride, padding) =>
  (x, gradient) => {
    const windows = windowsOf(height, width, size, stride, padding);
    const [out, forX] = [new Sums(gradient.length), new Sums(x.length)];
    for (let plane = 0, k = 0; plane < batch * channels; plane++) {
      for (const window of windows) {
        const [positions, weight] = pick(
          x,
          window.map(([pixel]) => plane * height * width + pixel),
          size,
        );
        for (const i of positions) {
          out.add(k, x[i] * weight);
          forX.add(i, gradient[k] * weight);
        }
        k++;
      }
    }
    return [out, forX];
  };

export const avgPool2d = pool((_, positions, size) => [positions, 1 / size ** 2]);
export const maxPool2d = pool((x, positions) => [[positions.reduce((best, i) => (x[i] > x[best] ? i : best))], 1]);

function total(values, of = (value) => value) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += of(values[i], i);
  return sum;
}

const largest = (values) => values.reduce((a, b) => Math.max(a, b));
const result = (values, sizes = values.map(Math.abs)) => ({ values, sizes });

export const attention = (heads, queries, keys, width, isCausal) => (q, k, v) => {
  const out = new Sums(heads * queries * width);
  const rowOf = (values, row) => values.subarray(row * width, (row + 1) * width);
  for (let row = 0; row < heads * queries; row++) {
    const first = Math.floor(row / queries) * keys;
    const query = rowOf(q, row);
    const score = (_, j) => total(rowOf(k, first + j), (value, c) => value * query[c]) / Math.sqrt(width);
    const weights = Float64Array.from({ length: isCausal ? (row % queries) + 1 : keys }, score).map(Math.exp);
    const sum = total(weights);
    weights.forEach((weight, j) => {
      for (let c = 0; c < width; c++) out.add(row * width + c, (weight / sum) * v[(first + j) * width + c]);
    });
  }
  return [out];
};

/** The offsets that these dimensions of a contiguous shape reach, in order. */
function offsetsOf(shape, dims) {
  let offsets = Int32Array.of(0);
  for (const dim of dims) {
    const [outer, size, stride] = [offsets, shape[dim], countOf(shape.slice(dim + 1))];
    offsets = new Int32Array(outer.length * size).map((_, i) => outer[Math.floor(i / size)] + (i % size) * stride);
  }
  return offsets;
}

/** Applies `ofGroup(values, gradient)` to each group of values along `dims`. It keeps their number, or reduces to one. */
export const along = (shape, dims, ofGroup) => (x, gradient) => {
  const members = offsetsOf(shape, dims);
  const others = [...shape.keys()].filter((dim) => !dims.includes(dim));
  const results = [];
  offsetsOf(shape, others).forEach((start, group) => {
    const gather = (values) => new Float64Array(members.length).map((_, i) => values[start + members[i]]);
    const reduces = gradient.length < x.length;
    ofGroup(gather(x), reduces ? gradient[group] : gather(gradient)).forEach(({ values, sizes }, which) => {
      results[which] ??= new Sums(which === 0 ? gradient.length : x.length);
      for (let i = 0; i < values.length; i++) {
        const at = reduces && which === 0 ? group : start + members[i];
        results[which].values[at] = values[i];
        results[which].sizes[at] = sizes[i];
      }
    });
  });
  return results;
};

export const sum = (x) => [result([total(x)], [total(x, Math.abs)])];
export const mean = (x) => sum(x.map((value) => value / x.length));
export const amax = (x) => [result([largest(x)], [0])];

function scan(x, combine) {
  const running = x.slice();
  for (let i = 1; i < x.length; i++) running[i] = combine(running[i - 1], x[i]);
  return running;
}

export function cumsum(x) {
  const add = (a, b) => a + b;
  return [result(scan(x, add), scan(x.map(Math.abs), add))];
}

/** Each of a product's factors brings a rounding error of its own, and n of those add up to about √n. */
export function cumprod(x) {
  const values = scan(x, (a, b) => a * b);
  return [
    result(
      values,
      values.map((value, i) => Math.abs(value) * Math.sqrt(i + 1)),
    ),
  ];
}

function logProbabilities(x) {
  const peak = largest(x);
  const logSum = Math.log(total(x, (value) => Math.exp(value - peak)));
  return { logs: x.map((value) => value - peak - logSum), peak, logSum };
}

export function logsumexp(x) {
  const { peak, logSum } = logProbabilities(x);
  return [result([peak + logSum], [Math.abs(peak) + logSum + 1])];
}

export function logSoftmax(x) {
  const { logs } = logProbabilities(x);
  return [
    result(
      logs,
      logs.map((log) => 1 - log),
    ),
  ];
}

/** Rounding the exponent x - peak changes the result in proportion to that exponent. */
export function softmax(x, g) {
  const { logs } = logProbabilities(x);
  const y = logs.map(Math.exp);
  const sizes = y.map((value, i) => value * (1 - logs[i]));
  const [dot, dotSize] = [total(y, (value, i) => value * g[i]), total(sizes, (size, i) => size * Math.abs(g[i]))];
  const gradient = y.map((value, i) => value * (g[i] - dot));
  return [
    result(y, sizes),
    result(
      gradient,
      sizes.map((size, i) => size * (Math.abs(g[i]) + dotSize)),
    ),
  ];
}

/** The deviations, with their root mean square. A deviation's size is counted from the mean, so an offset earns nothing. */
function deviationsOf(x, centred = true) {
  const shifted = centred ? x.map((value) => value - x[0]) : x;
  const centre = centred ? total(shifted) / x.length : 0;
  const deviations = shifted.map((value) => value - centre);
  const squares = total(deviations, (value) => value * value);
  return { deviations, squares, spread: Math.sqrt(squares / x.length) };
}

/** A function of the sum of squares, with its derivative. */
const ofSquares = (centred, valueAndSlope) => (x, g) => {
  const { deviations, squares, spread } = deviationsOf(x, centred);
  const [value, slope] = valueAndSlope(squares, x.length);
  const factor = squares > 0 ? 2 * g * slope : 0;
  const sizes = deviations.map((each) => (Math.abs(each) + spread) * Math.abs(factor));
  return [
    result([value]),
    result(
      deviations.map((each) => each * factor),
      sizes,
    ),
  ];
};

export const variance = ofSquares(true, (squares, n) => [squares / (n - 1), 1 / (n - 1)]);
export const std = ofSquares(true, (squares, n) => [Math.sqrt(squares / (n - 1)), 0.5 / Math.sqrt(squares * (n - 1))]);
export const norm = ofSquares(false, (squares) => [Math.sqrt(squares), 0.5 / Math.sqrt(squares)]);

export const standardize = (centred) => (x, g) => {
  const { deviations, spread } = deviationsOf(x, centred);
  const gain = 1 / Math.sqrt(spread ** 2 + 1e-5);
  const y = deviations.map((each) => each * gain);
  const sizes = y.map((value) => Math.abs(value) + spread * gain);
  const meanG = centred ? total(g) / x.length : 0;
  const meanGy = total(y, (value, i) => value * g[i]) / x.length;
  const typicalG = total(g, Math.abs) / x.length;
  const gradient = y.map((value, i) => gain * (g[i] - meanG - value * meanGy));
  return [
    result(y, sizes),
    result(
      gradient,
      sizes.map((size, i) => gain * (Math.abs(g[i]) + typicalG * (1 + size))),
    ),
  ];
};
