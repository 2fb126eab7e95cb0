// A software renderer is slow, so test/full has the GPUs' runs.
import * as tw from 'tensorweft';
import { portsFollowPyTorch } from '../support/ports.js';

beforeAll(() => tw.init());
portsFollowPyTorch((body, argument) => body(tw, 'cpu', argument), 'cpu');
