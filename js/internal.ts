// How the package's other entries call C++ ops that are no part of the API. They are bundled apart from the core and
// can import only what it exports, so the way in hangs on an export, under a key that no user will come across.
import { nativeFunction } from './runtime/message.js';
import { Tensor } from './tensor.js';

export type NativeFinder = typeof nativeFunction;

Object.defineProperty(Tensor, Symbol.for('tensorweft.native'), { value: nativeFunction });
