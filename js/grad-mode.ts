import { requireSynchronous } from './runtime/lifetime.js';
import { NativeFunction, nativeFunction } from './runtime/message.js';

const exchangeGradMode = new NativeFunction<boolean>('set_grad_enabled', 'noGrad');

function withGradMode<T>(caller: string, enabled: boolean, body: () => T): T {
  const previous = exchangeGradMode.call([enabled], caller);
  try {
    return requireSynchronous(caller, body());
  } finally {
    exchangeGradMode.call([previous]);
  }
}

/** Runs `body` without recording anything for `backward`. */
export const noGrad = <T>(body: () => T): T => withGradMode('noGrad', false, body);

/** Runs `body` with gradient recording on, even inside `noGrad`. */
export const enableGrad = <T>(body: () => T): T => withGradMode('enableGrad', true, body);

/** Whether ops are being recorded for `backward`. */
export const isGradEnabled: () => boolean = nativeFunction('is_grad_enabled', 'isGradEnabled');
