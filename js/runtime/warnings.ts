let listener: ((message: string) => void) | undefined;

export function sendWarningsTo(onWarning: typeof listener): void {
  listener = onWarning;
}

/** Tells `init`'s `onWarning`, or failing that the console. */
export function warn(message: string): void {
  (listener ?? console.warn)(message);
}
