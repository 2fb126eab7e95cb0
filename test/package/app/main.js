import * as tw from 'tensorweft';
import * as io from 'tensorweft/io';
import { smoke } from './smoke.js';

globalThis.outcome = smoke(tw, io);
