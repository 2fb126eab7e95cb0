import { Presets, SingleBar } from 'cli-progress';

/**
 * Runs `work` under a progress bar, which shows only in a terminal and is cleared afterwards.
 * @template T
 * @param {string} label
 * @param {(onProgress: (fraction: number) => void) => Promise<T>} work
 */
export async function withProgressBar(label, work) {
  const options = { format: '{label} {bar} {percentage}%', clearOnComplete: true, linewrap: true, gracefulExit: false };
  const bar = new SingleBar(options, Presets.shades_classic);
  bar.start(1, 0, { label });
  try {
    return await work((fraction) => bar.update(fraction));
  } finally {
    bar.stop();
  }
}
