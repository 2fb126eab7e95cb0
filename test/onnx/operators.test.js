// A software renderer is slow to compile so many shaders, so test/full runs these on 'webgl'.
import * as tw from 'tensorweft';
import { testOperators } from '../support/onnx-operators.js';

beforeAll(() => tw.init());
testOperators((body, argument) => body(tw, 'cpu', argument));
