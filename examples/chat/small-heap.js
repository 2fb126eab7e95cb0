// Building a tokenizer makes V8 grow its heap by tens of megabytes, which it then keeps. The model's arithmetic is in
// WebAssembly, so a heap that is collected more often costs it no speed.
import { setFlagsFromString } from 'node:v8';

setFlagsFromString('--optimize-for-size');
