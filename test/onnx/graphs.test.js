// Control flow, functions, and the other things that make a graph more than a list of nodes.
import { onEachDevice } from '../support/devices.js';
import { floats, ints, values } from '../support/onnx-builder.js';
import { noise, testAgainstPeer } from '../support/onnx-peer.js';

const counting = {
  inputs: { i: ['int64'], go: ['bool'], total: ['float32', 2] },
  nodes: [
    ['Mul', 'total x', 'next'],
    ['ReduceSum', 'next', 'sum', { keepdims: 0 }],
    ['Less', 'sum limit', 'more'],
    ['Mul', 'i i', 'square'],
  ],
  outputs: { more: ['bool'], next: ['float32', 2], square: ['int64'] },
};
const branch = (op) => ({ nodes: [[op, 'x', 'result']], outputs: { result: 'float32' } });

const GRAPHS = {
  'a loop that its body ends': {
    feeds: { x: floats([2, 3]) },
    weights: { limit: floats(500), yes: values('bool', 1) },
    nodes: [['Loop', '_ yes x', 'power squares', { body: counting }]],
  },
  'a loop of no steps': {
    feeds: { x: floats([2, 3]), steps: ints(0) },
    weights: { limit: floats(500), yes: values('bool', 1) },
    nodes: [['Loop', 'steps yes x', 'power squares', { body: counting }]],
  },
  'a branch on data': {
    feeds: { x: floats([-1, 0.5]) },
    weights: { zero: floats(0) },
    nodes: [
      ['ReduceSum', 'x', 'sum'],
      ['Greater', 'sum zero', 'up'],
      ['If', 'up', 'y', { then_branch: branch('Exp'), else_branch: branch('Abs') }],
    ],
  },
  'a branch that is not taken, and that its constants do not suit': {
    feeds: { x: floats([-1, 0.5]), up: values('bool', 0) },
    weights: { table: floats([1, 2]), beyond: ints([5, 0]) },
    nodes: [
      [
        'If',
        'up',
        'y',
        {
          then_branch: { nodes: [['Gather', 'table beyond', 'picked']], outputs: { picked: 'float32' } },
          else_branch: branch('Abs'),
        },
      ],
    ],
  },
  'a scan, backwards along columns': {
    feeds: { start: noise(2), x: noise(2, 4) },
    nodes: [
      [
        'Scan',
        'start x',
        'end all',
        {
          num_scan_inputs: 1,
          scan_input_axes: [1],
          scan_input_directions: [1],
          scan_output_axes: [-1],
          scan_output_directions: [1],
          body: {
            inputs: { a: 'float32', b: 'float32' },
            nodes: [
              ['Sub', 'b a', 'c'],
              ['Tanh', 'c', 'd'],
            ],
            outputs: { c: 'float32', d: 'float32' },
          },
        },
      ],
    ],
  },
  'a shape that comes from data': {
    feeds: { x: floats([0, 5, 0, 7, 1]) },
    nodes: [
      ['NonZero', 'x', 'at'],
      ['Shape', 'at', 'count', { start: 1 }],
      ['TopK', 'x count', 'top where'],
      ['ArgMax', 'x', 'best'],
      ['Tile', 'top best', 'y'],
    ],
  },
  'functions, with defaults and inside each other': {
    feeds: { x: noise(3) },
    functions: {
      'local.Leak': {
        inputs: 'a',
        outputs: 'b',
        defaults: { slope: 0.25 },
        nodes: [['LeakyRelu', 'a', 'b', { alpha: { reference: 'slope' } }]],
      },
      'local.Twice': {
        inputs: 'a',
        outputs: 'b',
        nodes: [
          ['local.Leak', 'a', 'x', { slope: { reference: 'first' } }],
          ['local.Leak', 'x', 'b'],
        ],
      },
    },
    nodes: [['local.Twice', 'x', 'y', { first: 0.5 }]],
  },
  'nodes out of order': {
    feeds: { x: noise(3) },
    nodes: [
      ['Add', 'a b', 'y'],
      ['Neg', 'a', 'b'],
      ['Exp', 'x', 'a'],
    ],
    outputs: ['y', 'b'],
  },
  'a sparse weight': {
    feeds: { x: noise(2, 3) },
    sparse: { w: { values: floats([4, 5]), indices: ints([1, 5]), shape: [2, 3] } },
    nodes: [['Add', 'x w', 'y']],
  },
};

onEachDevice((run) => testAgainstPeer(run, GRAPHS));
