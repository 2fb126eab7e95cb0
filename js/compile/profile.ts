import { requireSynchronous } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';

/** The time that one kind of command took. */
export interface CommandTime {
  name: string;
  count: number;
  ms: number;
}

/** What `tw.profile` gives. */
export interface Profile<Result = unknown> {
  /** What the function returned. */
  result: Result;
  /** Each kind of command, the slowest first. */
  commands: CommandTime[];
  /** The same as text. With `byShape`, commands on operands of different shapes have separate rows. */
  table(options?: { byShape?: boolean }): string;
  /** JSON with each command as an event, for Perfetto or Chrome's performance panel. */
  chromeTrace(): string;
}

type Event = [name: string, operands: string, startMs: number, ms: number];

const beginProfile = nativeFunction<[], void>('begin_profile', 'profile');
const endProfile = nativeFunction<[], Event[]>('end_profile', 'profile');

function totals(events: Event[], byShape: boolean): CommandTime[] {
  const rows = new Map<string, CommandTime>();
  for (const [command, operands, , ms] of events) {
    const name = byShape ? `${command} ${operands}` : command;
    const row = rows.get(name) ?? { name, count: 0, ms: 0 };
    rows.set(name, { name, count: row.count + 1, ms: row.ms + ms });
  }
  return [...rows.values()].sort((a, b) => b.ms - a.ms);
}

function formatTable(rows: CommandTime[]): string {
  const total = rows.reduce((sum, { ms }) => sum + ms, 0);
  const line = (ms: string, share: string, count: string, name: string) =>
    `${ms.padStart(9)} ${share.padStart(6)} ${count.padStart(6)}  ${name}`;
  return [
    line('ms', 'share', 'count', 'command'),
    ...rows.map(({ name, count, ms }) =>
      line(ms.toFixed(3), `${Math.round((100 * ms) / (total || 1))}%`, `${count}`, name),
    ),
  ].join('\n');
}

function formatTrace(events: Event[]): string {
  const traceEvents = events.map(([name, operands, startMs, ms]) => ({
    name,
    ph: 'X',
    pid: 1,
    tid: 1,
    ts: 1000 * startMs,
    dur: 1000 * ms,
    args: { operands },
  }));
  return JSON.stringify({ traceEvents });
}

/**
 * Runs `fn` and times each command that it dispatches, eager or compiled. On a GPU it waits for each, which makes the
 * whole slower than usual. On 'webgpu' the times come from timestamp queries, where the device has them.
 */
export function profile<Result>(fn: () => Result): Profile<Result> {
  let result: Result;
  let events: Event[];
  beginProfile();
  try {
    result = requireSynchronous('profile', fn());
  } finally {
    events = endProfile();
  }
  return {
    result,
    commands: totals(events, false),
    table: ({ byShape = false } = {}) => formatTable(totals(events, byShape)),
    chromeTrace: () => formatTrace(events),
  };
}
