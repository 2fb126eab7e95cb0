// Window functions. A periodic window suits `stft`, and a symmetric one suits the design of filters.
import { factory } from './op.js';
import { device, flag, floatDtype, number } from './parameters.js';

const size = [number('windowLength'), flag('periodic', true)] as const;

/** A raised cosine that falls to 0. */
export const hannWindow = factory('hannWindow', [...size, floatDtype, device]);
/** A raised cosine, from alpha - beta at its ends to alpha + beta in its middle. */
export const hammingWindow = factory('hammingWindow', [
  ...size,
  number('alpha', 0.54),
  number('beta', 0.46),
  floatDtype,
  device,
]);
/** A sum of three cosines, with lower side lobes than `hannWindow`. */
export const blackmanWindow = factory('blackmanWindow', [...size, floatDtype, device]);
/** A triangle. */
export const bartlettWindow = factory('bartlettWindow', [...size, floatDtype, device]);
/** A window made of the Bessel function I₀. A larger `beta` lowers its side lobes, and widens its main lobe. */
export const kaiserWindow = factory('kaiserWindow', [...size, number('beta', 12), floatDtype, device]);
