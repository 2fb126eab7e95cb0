import * as tw from 'tensorweft/inline';
import * as io from 'tensorweft/io';
import { smoke } from './smoke.js';

globalThis.outcome = smoke(tw, io);
