// A software renderer is slow to compile so many shaders, so test/full runs these on the GPU devices.
import * as tw from 'tensorweft';
import { testContribOperators } from '../support/onnx-contrib.js';

beforeAll(() => tw.init());
testContribOperators((body, argument) => body(tw, 'cpu', argument));
