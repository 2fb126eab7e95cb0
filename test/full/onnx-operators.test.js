import { usePage } from '../support/browser.js';
import { testOperators } from '../support/onnx-operators.js';

const inPage = usePage();
testOperators((body, argument) => inPage(`(tw, argument) => (${body})(tw, 'webgl', argument)`, argument));
