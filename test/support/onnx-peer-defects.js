// The valid models that ONNX Runtime Web 1.31 refuses, or for which it departs from ONNX's specification.

const isSame = ({ auto_pad = '' }) => auto_pad.startsWith('SAME');
const isDilated = ({ dilations = [] }) => dilations.some((dilation) => dilation > 1);
const isEmpty = ({ shape }) => shape.includes(0);
const extentOf = ({ kernel_shape, dilations }, dim) => (kernel_shape[dim] - 1) * (dilations?.[dim] ?? 1) + 1;
const skipsPositions = (attributes) => attributes.strides?.some((stride, dim) => stride > extentOf(attributes, dim));
const lengthOf = ({ shape }) => shape.at(-2);

/** Each axis of a Resize, with its input size, its output size and its scale. */
function resizedAxes({ x, scales, sizes }, { axes = [0, 1, 2, 3], keep_aspect_ratio_policy: policy }) {
  const inputs = axes.map((axis) => x.shape.at(axis));
  const ratios = sizes?.data.map((size, index) => size / inputs[index]);
  const common = policy && Math[policy === 'not_larger' ? 'min' : 'max'](...ratios);
  return axes.map((axis, index) => {
    const [size, scale] = [inputs[index], common ?? ratios?.[index] ?? Math.fround(scales.data[index])];
    const count = ratios ? Math.round(size * scale) : Math.floor(Math.fround(size * scale));
    return { isSpatial: axis < 0 || axis > 1, size, count, scale };
  });
}

function missesBoundary({ size, count, scale }, transformation) {
  if (transformation === 'align_corners' || transformation === 'tf_crop_and_resize') return false;
  if (transformation === 'half_pixel_symmetric' && Math.fround(Math.fround(scale) * size) !== count) return true;
  return Array.from({ length: count }, (_, position) => position + (transformation === 'asymmetric' ? 0 : 0.5)).some(
    (centre) => {
      const boundary = Math.round((2 * centre) / scale) / 2;
      return Math.abs(centre / scale - boundary) < 1e-9 && Math.fround(centre / Math.fround(scale)) !== boundary;
    },
  );
}

const POOL = {
  'It leaves dilation out of SAME padding.': (_, attributes) => isSame(attributes) && isDilated(attributes),
  'It lets SAME padding go negative, which shifts the windows.': (_, attributes) =>
    isSame(attributes) && skipsPositions(attributes),
};
const RECURRENT = {
  'With an empty batch or no steps, it can abort or return uninitialised memory.': ({ x }) => isEmpty(x),
};

/** By operator: each defect, and a test of whether a node's inputs and attributes meet it. */
const DEFECTS = {
  Resize: {
    'It ignores keep_aspect_ratio_policy, and the sizes, for a negative axis.': (_, attributes) =>
      attributes.keep_aspect_ratio_policy && attributes.axes.some((axis) => axis < 0),
    'It ignores the region of an axis whose size does not change.': (inputs, attributes) =>
      attributes.coordinate_transformation_mode === 'tf_crop_and_resize' &&
      resizedAxes(inputs, attributes).some(({ isSpatial, size, count }) => isSpatial && size === count),
    'When antialiasing, it copies an axis whose scale is not 1 but rounds to the same size.': (inputs, attributes) =>
      attributes.antialias &&
      resizedAxes(inputs, attributes).some(({ size, count, scale }) => size === count && scale !== 1),
    'It rounds a ratio of sizes to float32, which moves a coordinate off a boundary between pixels.': (
      inputs,
      attributes,
    ) =>
      attributes.mode === 'nearest' &&
      inputs.sizes &&
      resizedAxes(inputs, attributes).some((axis) => missesBoundary(axis, attributes.coordinate_transformation_mode)),
  },
  Attention: {
    'It refuses an empty batch or sequence.': ({ query, key }) => isEmpty(query) || isEmpty(key),
    'It lacks the windows of opset 25.': (_, attributes) =>
      'left_window_size' in attributes || 'right_window_size' in attributes,
    'It drops the causal mask for one query after a cache, even with several new keys.': (inputs, { is_causal }) =>
      is_causal && inputs.pastKey && lengthOf(inputs.query) === 1 && lengthOf(inputs.key) > 1,
  },
  MaxPool: POOL,
  AveragePool: POOL,
  LpPool: POOL,
  Conv: { 'It refuses SAME padding with dilation.': (_, attributes) => isSame(attributes) && isDilated(attributes) },
  ConvTranspose: {
    'With SAME padding and a stride longer than the kernel, its output is shorter than input × stride.': (
      _,
      attributes,
    ) => isSame(attributes) && !attributes.output_shape && skipsPositions(attributes),
  },
  Pad: { 'It refuses to wrap an empty tensor.': ({ x }, { mode }) => mode === 'wrap' && isEmpty(x) },
  RNN: RECURRENT,
  GRU: RECURRENT,
  LSTM: RECURRENT,
};

/** Why ONNX Runtime's result for a single-node model is not the right one, if it is not. */
export function peerDefect({ feeds, weights, nodes: [[op, , , attributes]] }) {
  return Object.entries(DEFECTS[op]).find(([, applies]) => applies({ ...feeds, ...weights }, attributes))?.[0];
}
