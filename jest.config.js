import { availableParallelism } from 'node:os';

export default {
  roots: ['test'],
  testMatch: ['**/*.test.js'],
  transform: {},
  // Jest's default leaves a core free, which on two cores means one test file at a time.
  maxWorkers: Math.max(2, availableParallelism() - 1),
  testSequencer: './test/support/sequencer.js',
  testTimeout: 180_000,
};
