// The ops that are functions only: no tensor is their natural subject.
import { op } from './op.js';
import { flag, operand, other, scalar, tensor } from './parameters.js';

/** `input` where `condition` is true, and `other` elsewhere. */
export const where = op('where', [tensor('condition'), operand('input'), other]);

/**
 * alpha × a b + beta × c, over broadcast batches, with `a` or `b` first transposed if asked. No operand is copied to
 * transpose or to broadcast it.
 */
export const gemm = op('gemm', [
  tensor('a'),
  tensor('b'),
  tensor('c', null),
  scalar('alpha', 1),
  scalar('beta', 1),
  flag('transA', false),
  flag('transB', false),
]);
