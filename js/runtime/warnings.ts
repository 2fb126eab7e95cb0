let listener: ((message: string) => void) | undefined;

export function sendWarningsTo(onWarning: typeof listener): void {
  listener = onWarning;
}

/** Tells `init`'s `onWarning`, or failing that the console. */
export function warn(message: string): void {
  (listener ?? console.warn)(message);
}

const warnedAbout = new Set<unknown>();

/** Warns of a trap the first time that it is met. `subject` tells one trap from another. */
export function warnOnce(message: string, subject: unknown = message): void {
  if (warnedAbout.has(subject)) return;
  warnedAbout.add(subject);
  warn(message);
}
