import { usePage } from '../support/browser.js';
import { testContribOperators } from '../support/onnx-contrib.js';
import { testRandomNodes } from '../support/onnx-differential.js';
import { testOperators } from '../support/onnx-operators.js';

const inPage = usePage();
const onWebGl = (body, argument) => inPage(`(tw, argument) => (${body})(tw, 'webgl', argument)`, argument);
testOperators(onWebGl);
testContribOperators(onWebGl);
testRandomNodes(onWebGl, 40);
