// Workers start from text, which no user's bundler or coverage tool rewrites.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sources } from './wiring.js';

/** The compiled text of each worker, by its name in js/platform/generated.d.ts. */
export async function workerSources() {
  const esbuild = await import('esbuild');
  const pool = await esbuild.transform(readFileSync(join(sources, 'platform', 'worker.ts')), { loader: 'ts' });
  const dawn = await esbuild.build({
    entryPoints: [join(sources, 'platform', 'dawn-worker.ts')],
    bundle: true,
    platform: 'node',
    target: 'es2022',
    write: false,
  });
  return { WORKER_SOURCE: pool.code, DAWN_WORKER_SOURCE: dawn.outputFiles[0].text };
}
