// PyTorch's other names for ops, most of them NumPy's.
import * as elementwise from './elementwise.js';
import { alias, op } from './op.js';
import { input, number } from './parameters.js';
import { outer } from './products.js';
import { movedim, transpose } from './views.js';

/** The same as `abs`. */
export const absolute = alias('absolute', elementwise.abs);
/** The same as `acos`. */
export const arccos = alias('arccos', elementwise.acos);
/** The same as `acosh`. */
export const arccosh = alias('arccosh', elementwise.acosh);
/** The same as `asin`. */
export const arcsin = alias('arcsin', elementwise.asin);
/** The same as `asinh`. */
export const arcsinh = alias('arcsinh', elementwise.asinh);
/** The same as `atan`. */
export const arctan = alias('arctan', elementwise.atan);
/** The same as `atan2`. */
export const arctan2 = alias('arctan2', elementwise.atan2);
/** The same as `atanh`. */
export const arctanh = alias('arctanh', elementwise.atanh);
/** The same as `clamp`. */
export const clip = alias('clip', elementwise.clamp);
/** The same as `div`. */
export const divide = alias('divide', elementwise.div);
/** The same as `trunc`. */
export const fix = alias('fix', elementwise.trunc);
/** The same as `outer`. */
export const ger = alias('ger', outer);
/** The same as `gt`. */
export const greater = alias('greater', elementwise.gt);
/** The same as `ge`. */
export const greaterEqual = alias('greaterEqual', elementwise.ge);
/** The same as `lt`. */
export const less = alias('less', elementwise.lt);
/** The same as `le`. */
export const lessEqual = alias('lessEqual', elementwise.le);
/** The same as `movedim`. */
export const moveaxis = alias('moveaxis', movedim);
/** The same as `mul`. */
export const multiply = alias('multiply', elementwise.mul);
/** The same as `neg`. */
export const negative = alias('negative', elementwise.neg);
/** The same as `ne`. */
export const notEqual = alias('notEqual', elementwise.ne);
/** The same as `sub`. */
export const subtract = alias('subtract', elementwise.sub);
/** The same as `transpose`. */
export const swapaxes = op('swapaxes', [input, number('axis0'), number('axis1')], 'transpose');
/** The same as `transpose`. */
export const swapdims = alias('swapdims', transpose);
/** The same as `div`. */
export const trueDivide = alias('trueDivide', elementwise.div);
