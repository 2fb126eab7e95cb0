import { Problem } from '../status.js';
import type { Job } from './activity.js';

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0);

export const hubUrl = (repository: string, file: string): string =>
  `https://huggingface.co/${repository}/resolve/main/${file}`;

/** Downloads a file, with its progress as the job's status. It is cancelled if the job ends. */
export async function download(job: Job, url: string, what: string): Promise<Blob> {
  job.show({ state: 'loading', message: `Downloading ${what}…` });
  try {
    const response = await fetch(url, { signal: job.signal });
    if (!response.ok) throw new Error(`${url}: the server answered ${response.status}`);
    const total = Number(response.headers.get('Content-Length'));
    let loaded = 0;
    const meter = new TransformStream<Uint8Array>({
      transform(chunk, stream) {
        loaded += chunk.length;
        // The length of a compressed response is less than what arrives.
        const [outOf, fraction] = loaded <= total ? [` of ${megabytes(total)}`, loaded / total] : [''];
        job.show({ state: 'loading', message: `Downloading ${what}: ${megabytes(loaded)}${outOf} MB`, fraction });
        stream.enqueue(chunk);
      },
    });
    return await job.wait(new Response(response.body?.pipeThrough(meter)).blob());
  } catch (cause) {
    throw new Problem(`Could not download ${what}. Check the connection, and try again.`, cause);
  }
}

/** Downloads a JSON file. A captive portal answers with a web page instead. */
export async function downloadJson<Value>(job: Job, url: string, what: string): Promise<Value> {
  const text = await job.wait((await download(job, url, what)).text());
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Problem(`The network sent something else in place of ${what}. It may want you to sign in.`, cause);
  }
}
