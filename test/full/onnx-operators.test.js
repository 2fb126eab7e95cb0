import { onEachGpu } from '../support/devices.js';
import { testContribOperators } from '../support/onnx-contrib.js';
import { testRandomNodes } from '../support/onnx-differential.js';
import { testOperators } from '../support/onnx-operators.js';

onEachGpu((run) => {
  testOperators(run);
  testContribOperators(run);
  testRandomNodes(run, 40);
});
