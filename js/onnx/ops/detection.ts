// The operators of object detectors.
import { cat, maximum, minimum, scope, stack, type Tensor, where, zeros } from '../../index.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { item, range } from '../lists.js';
import type { Operators } from '../operator.js';
import { alongAxis, F, iota, padDimensions, toComputeType } from './common.js';
import { biasOnly } from './convolution.js';
import { outputSize, windowsOf } from './windows.js';

/** Samples for each bin of a region: enough for one that spans 256 pixels each way. */
const MAX_SAMPLES = 2 ** 16;

/** The four weighted terms that bilinear sampling adds up, with zeros outside. `pixels` is [images, h, w, channels]. */
function bilinearTerms(pixels: Tensor, image: Tensor, y: Tensor, x: Tensor): Tensor[] {
  const neighbours = (at: Tensor, size: number) =>
    [0, 1].map((offset) => {
      const place = at.floor().add(offset);
      const inside = place.ge(0).logicalAnd(place.lt(size));
      return { index: where(inside, place, 0).long(), weight: where(inside, at.sub(place).abs().neg().add(1), 0) };
    });
  const columns = neighbours(x, pixels.size(2));
  return neighbours(y, pixels.size(1)).flatMap((row) =>
    columns.map((column) => pixels.at(image, row.index, column.index).mul(row.weight.mul(column.weight).unsqueeze(-1))),
  );
}

const total = (terms: Tensor[]): Tensor => terms.reduce((a, b) => a.add(b));

function deformConv(call: Call): Tensor {
  const [[x, weight, offsets], bias, mask] = [call.take(3), call.optional(3), call.optional(4)];
  if (x.ndim !== 4) fail('UNSUPPORTED', 'there must be 2 spatial dimensions');
  const [groups, offsetGroups] = [call.number('group', 1), call.number('offset_group', 1)];
  const windows = windowsOf(call, x.shape.slice(2), weight.shape.slice(2));
  if (x.numel() === 0 || weight.numel() === 0)
    return biasOnly(
      x,
      weight.size(0),
      windows.map((window) => outputSize(window)),
      bias,
    );
  // Samples are [batch × offset groups, kernel height, kernel width, height, width].
  const shape = [x.size(0) * offsetGroups, ...weight.shape.slice(2), ...windows.map((window) => outputSize(window))];
  const shifts = offsets.reshape(shape.toSpliced(3, 0, 2));
  const [rows, columns] = windows.map((window, dim) => {
    const taps = alongAxis(iota(window.kernel, x).mul(window.dilation), 1 + dim, 5);
    const starts = alongAxis(iota(outputSize(window), x).mul(window.stride).sub(window.before), 3 + dim, 5);
    return toComputeType(shifts.select(3, dim)).add(taps.add(starts));
  }) as [Tensor, Tensor];
  const pixels = x.unflatten(1, [offsetGroups, -1]).flatten(0, 1).permute(0, 2, 3, 1).contiguous();
  const samples = total(bilinearTerms(pixels, alongAxis(iota(pixels.size(0), x), 0, 5), rows, columns)).to(x.dtype);
  const patches = (mask ? samples.mul(mask.reshape([...shape, 1])) : samples).movedim(-1, 1);
  const stacked = patches.reshape(x.size(0), -1, ...shape.slice(3));
  return F.conv2d(stacked, weight.reshape(weight.size(0), -1, 1, 1), bias, { groups });
}

/** How regions are sampled along one dimension. Its tensors are [regions, 1, 1]. */
function binsOf(call: Call, low: Tensor, high: Tensor, dim: 1 | 2) {
  const [count, size] = [call.number(dim === 1 ? 'output_height' : 'output_width', 1), call.input().size(1 + dim)];
  const modes = { half_pixel: true, output_half_pixel: false };
  const centred =
    (call.opset >= 16 || call.has('coordinate_transformation_mode')) &&
    call.choice('coordinate_transformation_mode', modes);
  const width = (centred ? high.sub(low) : high.sub(low).clamp(1)).div(count);
  const starts = alongAxis(iota(count, low), dim, 3)
    .mul(width)
    .add(low)
    .sub(centred ? 0.5 : 0);
  const ratio = call.number('sampling_ratio', 0);
  const samples = ratio > 0 ? width.mul(0).add(ratio) : width.ceil().clamp(0);
  return {
    count,
    samples,
    most: ratio > 0 ? ratio : samples.amax().item(),
    sample(index: number) {
      const at = starts.add(width.mul(index + 0.5).div(samples.clamp(1)));
      // A sample up to one pixel outside is clamped to the edge. One further out moves to -2, where it reads zeros.
      return { at: where(at.ge(-1).logicalAnd(at.le(size)), at.clamp(0, size - 1), -2), taken: samples.gt(index) };
    },
  };
}

function roiAlign(call: Call): Tensor {
  const [x, regions, images] = call.take(3);
  const shape = [regions.size(0), call.number('output_height', 1), call.number('output_width', 1), x.size(1)];
  const blank = zeros(shape, toComputeType(regions).dtype, x.device);
  if (regions.size(0) === 0) return blank.movedim(-1, 1).to(x.dtype);
  const edges = toComputeType(regions).mul(call.number('spatial_scale', 1)).view(-1, 4, 1, 1).unbind(1);
  const [rows, columns] = [
    binsOf(call, item(edges, 1), item(edges, 3), 1),
    binsOf(call, item(edges, 0), item(edges, 2), 2),
  ];
  if (!(rows.most * columns.most <= MAX_SAMPLES)) fail('LIMIT_EXCEEDED', `a bin can have ${MAX_SAMPLES} samples`);

  const [pixels, largest] = [x.permute(0, 2, 3, 1).contiguous(), call.choice('mode', { avg: false, max: true })];
  let out = blank;
  for (const index of range(0, rows.most * columns.most)) {
    const before = out;
    out = scope(() => {
      const [row, column] = [rows.sample(Math.floor(index / columns.most)), columns.sample(index % columns.most)];
      const terms = bilinearTerms(pixels, alongAxis(images, 0, 3), row.at, column.at);
      const next = largest
        ? (index > 0 ? [before, ...terms] : terms).reduce((a, b) => maximum(a, b))
        : total([before, ...terms]);
      return where(row.taken.logicalAnd(column.taken).unsqueeze(-1), next, before);
    });
    before.dispose();
  }
  return (largest ? out : out.div(rows.samples.mul(columns.samples).clamp(1).unsqueeze(-1))).movedim(-1, 1).to(x.dtype);
}

function maxRoiPool(call: Call): Tensor {
  const [x, regions, pooled] = [call.input(), call.list(1), call.numbers('pooled_shape')];
  const parts = range(0, regions.length / 5).map((region) => {
    const edge = (index: number) => Math.round(item(regions, 5 * region + index) * call.number('spatial_scale', 1));
    const margins = (low: number, high: number, size: number) => [-low, Math.max(low, high) + 1 - size];
    const sides = [margins(edge(2), edge(4), x.size(2)), margins(edge(1), edge(3), x.size(3))];
    return F.adaptiveMaxPool2d(padDimensions(x.narrow(0, item(regions, 5 * region), 1), 2, sides, -Infinity), pooled);
  });
  const out = cat([zeros([0, x.size(1), ...pooled], x.dtype, x.device), ...parts]);
  return where(out.eq(-Infinity), 0, out);
}

/** Each box's low and high corners, as [batch, boxes, 2]. */
function cornersOf(call: Call): [Tensor, Tensor] {
  const [a, b] = toComputeType(call.input()).chunk(2, -1) as [Tensor, Tensor];
  return call.flag('center_point_box') ? [a.sub(b.div(2)), a.add(b.div(2))] : [minimum(a, b), maximum(a, b)];
}

/** Every class of every image picks its next best box at once, so there are as many rounds as the most picks. */
function nonMaxSuppression(call: Call): Tensor {
  const [scores, threshold] = [call.input(1), call.scalar(3, 0)];
  const eligible = scores.gt(call.scalar(4, -Infinity));
  const count = scores.numel() > 0 ? eligible.sum(-1).amax().item() : 0;
  const rounds = Math.min(call.scalar(2, 0), count);
  if (rounds <= 0) return zeros([0, 3], 'int64', call.device);

  const order = scores.topk(count, -1).indices;
  const [low, high] = cornersOf(call).map((corner) => corner.unsqueeze(1).takeAlongDim(order.unsqueeze(-1), 2)) as [
    Tensor,
    Tensor,
  ];
  const [areas, ranks] = [high.sub(low).prod(-1), iota(count, scores)];
  const [alive, kept] = [eligible.gather(-1, order), zeros(order.shape, 'bool', call.device)];
  // Each check waits for a GPU, so they come at doubling intervals.
  let nextCheck = 8;
  for (let round = 1; round <= rounds; round++) {
    scope(() => {
      const best = alive.int().argmax(-1, true);
      const ofBest = (corner: Tensor) => corner.takeAlongDim(best.unsqueeze(-1), 2);
      const intersection = minimum(high, ofBest(high))
        .sub(maximum(low, ofBest(low)))
        .clamp(0)
        .prod(-1);
      const iou = intersection.div(areas.add(areas.gather(-1, best)).sub(intersection));
      kept.logicalOr_(alive.logicalAnd(ranks.eq(best)));
      alive.logicalAnd_(iou.gt(threshold).logicalOr(ranks.eq(best)).logicalNot());
    });
    if (round < nextCheck) continue;
    if (!alive.any().item()) break;
    nextCheck *= 2;
  }
  const [image, label, rank] = kept.nonzero().unbind(1) as [Tensor, Tensor, Tensor];
  return stack([image, label, order.at(image, label, rank)], 1);
}

export const detection: Operators = {
  DeformConv: deformConv,
  RoiAlign: { eager: true, lower: roiAlign },
  MaxRoiPool: { hostInputs: [1], lower: maxRoiPool },
  NonMaxSuppression: { eager: true, hostInputs: [2, 3, 4], lower: nonMaxSuppression },
};
