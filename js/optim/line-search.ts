// A line search for a step that meets the strong Wolfe conditions: algorithms 3.5 and 3.6 of Nocedal and Wright's
// Numerical Optimization, with PyTorch's constants and safeguards.

/** The loss at one step along the line, and its slope there. */
export interface Point {
  step: number;
  loss: number;
  slope: number;
}

const SUFFICIENT_DECREASE = 1e-4;
const CURVATURE = 0.9;
/** The search ends when the bracket moves no parameter by this much. */
const SMALLEST_MOVE = 1e-9;

/** The minimum, from `least` to `most`, of the cubic that fits two points. */
function cubicMinimum(one: Point, other: Point, least: number, most: number): number {
  const [a, b] = one.step <= other.step ? [one, other] : [other, one];
  const d1 = a.slope + b.slope - (3 * (a.loss - b.loss)) / (a.step - b.step);
  const d2 = Math.sqrt(d1 ** 2 - a.slope * b.slope);
  const minimum = b.step - (b.step - a.step) * ((b.slope + d2 - d1) / (b.slope - a.slope + 2 * d2));
  return Number.isNaN(minimum) ? (least + most) / 2 : Math.min(Math.max(minimum, least), most);
}

const lowestFirst = <P extends Point>(a: P, b: P): [P, P] => (a.loss <= b.loss ? [a, b] : [b, a]);

/**
 * The best point found, after at most `maxIterations` calls of `evaluate` besides the one at `firstStep`. `reach` is the
 * most that a step of 1 moves any parameter.
 */
export function strongWolfe<P extends Point>(
  evaluate: (step: number) => P,
  start: P,
  firstStep: number,
  reach: number,
  maxIterations: number,
): P {
  const isTooHigh = ({ step, loss }: Point) => loss > start.loss + SUFFICIENT_DECREASE * step * start.slope;
  const isFlat = ({ slope }: Point) => Math.abs(slope) <= -CURVATURE * start.slope;

  // Lengthens the step until a minimum lies between the last two points.
  let [previous, latest] = [start, evaluate(firstStep)];
  let iteration = 0;
  for (; iteration < maxIterations; iteration++) {
    if (isTooHigh(latest) || (iteration > 1 && latest.loss >= previous.loss)) break;
    if (isFlat(latest)) return latest;
    if (latest.slope >= 0) break;
    const least = latest.step + 0.01 * (latest.step - previous.step);
    [previous, latest] = [latest, evaluate(cubicMinimum(previous, latest, least, 10 * latest.step))];
  }

  // Narrows that bracket.
  let [low, high] = lowestFirst(iteration < maxIterations ? previous : start, latest);
  let wasNearAnEnd = false;
  for (; iteration < maxIterations; iteration++) {
    const [least, most] = [Math.min(low.step, high.step), Math.max(low.step, high.step)];
    if ((most - least) * reach < SMALLEST_MOVE) break;
    let step = cubicMinimum(low, high, least, most);
    // A step at an end, or a second in a row near one, would hardly narrow it.
    const margin = 0.1 * (most - least);
    const gap = Math.min(most - step, step - least);
    const movesInwards: boolean = gap < margin && (wasNearAnEnd || gap <= 0);
    if (movesInwards) step = most - step < step - least ? most - margin : least + margin;
    wasNearAnEnd = gap < margin && !movesInwards;

    const trial = evaluate(step);
    if (isTooHigh(trial) || trial.loss >= low.loss) [low, high] = lowestFirst(low, trial);
    else if (isFlat(trial)) return trial;
    else [low, high] = [trial, trial.slope * (high.step - low.step) >= 0 ? low : high];
  }
  return low;
}
