// A Node.js process that evaluates scripts as a page of browser.js does, for work that needs an environment of its own.
import { fork } from 'node:child_process';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { root } from './shell.js';

const SELF = fileURLToPath(import.meta.url);

/**
 * Scripts there can import 'tensorweft', and any file of the project by its path. Evaluate one at a time.
 * @param {NodeJS.ProcessEnv} env
 */
export function openNodePage(env) {
  const child = fork(SELF, { env, execArgv: [], serialization: 'advanced' });
  /** @type {Promise<string | number | null>} */
  const ended = new Promise((resolve) => child.on('exit', (code, signal) => resolve(signal ?? code)));
  /** @type {(script: string) => Promise<any>} */
  const evaluate = (script) =>
    new Promise((resolve, reject) => {
      child.once('message', (/** @type {any} */ { value, error }) =>
        error ? reject(new Error(error)) : resolve(value),
      );
      ended.then((status) => reject(new Error(`Node.js ended with ${status}`)));
      child.send(script.replaceAll("import('/", `import('${pathToFileURL(root)}/`), () => {});
    });
  const close = async () => {
    child.kill();
    await ended;
  };
  return { page: { evaluate }, close };
}

if (process.argv[1] === SELF) {
  process.on('message', async (script) => {
    try {
      // biome-ignore lint/security/noGlobalEval: evaluating the parent's scripts is this process's job.
      process.send?.({ value: await eval(String(script)) });
    } catch (error) {
      process.send?.({ error: /** @type {Error} */ (error).stack ?? String(error) });
    }
  });
}
