// Each formula is a shader of its own, which a software renderer is slow to compile.
import { onEachGpu } from '../support/devices.js';
import { distributionsFollowPyTorch } from '../support/distributions.js';

onEachGpu((run, device) => distributionsFollowPyTorch(run, device));
