// State in JavaScript that decides which commands a function dispatches, and so which of its traces may be replayed.

/** Says whether what a trace read is still so. */
export type Assumption = () => boolean;

let gathered: Map<object, Map<PropertyKey, Assumption>> | undefined;

/** Reads a property. A program that is being traced then holds only while the property has this value. */
export function assume<Owner extends object, Key extends keyof Owner>(owner: Owner, key: Key): Owner[Key] {
  const value = owner[key];
  if (!gathered) return value;
  const byKey = gathered.get(owner) ?? new Map<PropertyKey, Assumption>();
  if (!byKey.has(key))
    gathered.set(
      owner,
      byKey.set(key, () => owner[key] === value),
    );
  return value;
}

export const isTracing = (): boolean => gathered !== undefined;

/** Runs the function being traced, and gives its result with what it assumed. */
export function gatherAssumptions<T>(body: () => T): [T, Assumption[]] {
  const byOwner: NonNullable<typeof gathered> = new Map();
  gathered = byOwner;
  try {
    return [body(), [...byOwner.values()].flatMap((byKey) => [...byKey.values()])];
  } finally {
    gathered = undefined;
  }
}
