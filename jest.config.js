export default {
  roots: ['test'],
  testMatch: ['**/*.test.js'],
  transform: {},
  testTimeout: 180_000,
};
