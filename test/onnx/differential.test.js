// A software renderer is slow to compile so many shaders, so test/full runs these on 'webgl'.
import * as tw from 'tensorweft';
import { testRandomNodes } from '../support/onnx-differential.js';

beforeAll(() => tw.init());
testRandomNodes((body, argument) => body(tw, 'cpu', argument), 150);
