import { onEachGpu } from '../support/devices.js';
import { portsFollowPyTorch } from '../support/ports.js';

onEachGpu(portsFollowPyTorch);
