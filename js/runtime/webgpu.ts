// Opens the 'webgpu' device, and follows it through loss. js/webgpu talks to it, for cpp/backend/webgpu.
import { TensorweftError } from '../errors.js';
import type { Platform } from '../platform/platform.js';
import { requestDevice } from '../webgpu/adapter.js';
import { DirectConnection } from '../webgpu/direct.js';
import { Host } from '../webgpu/host.js';
import type { Connection } from '../webgpu/protocol.js';
import { announce } from './events.js';
import { native } from './native.js';
import { warn } from './warnings.js';

/** A device that is lost this many times is not asked for again. */
const MAX_LOSSES = 3;

let host: Host | undefined;
let callersDevice: GPUDevice | undefined;
let opening: Promise<void> | undefined;
let wasEverOpen = false;
let losses = 0;

export const hasWebGpu = (): boolean => host !== undefined;
export const hasHadWebGpu = (): boolean => wasEverOpen;
export const currentHost = (): Host | undefined => host;

async function connect(platform: Platform, given: GPUDevice | undefined): Promise<Connection> {
  if (!given && platform.connectGpu) return platform.connectGpu();
  const connection = new DirectConnection(given ?? (await requestDevice(globalThis.navigator?.gpu)));
  if (given) connection.interpreter.faults.share();
  return connection;
}

async function open(platform: Platform, given: GPUDevice | undefined): Promise<void> {
  let connection: Connection;
  try {
    connection = await connect(platform, given);
  } catch (error) {
    return warn(`Tensorweft has no 'webgpu' device, because ${(error as Error).message}`);
  }
  const { module } = native('init');
  callersDevice = given;
  host = new Host(module, connection);
  module.installWebGpu(host);
  if (wasEverOpen) announce('contextrestored', 'webgpu');
  wasEverOpen = true;

  connection.lost.then(() => {
    module.abandonWebGpu();
    host = undefined;
    // A caller's device is the caller's to replace, with another call of init.
    opening = given || ++losses >= MAX_LOSSES ? undefined : open(platform, undefined);
    announce('contextlost', 'webgpu');
  });
}

/** Makes the device available, or warns once of why it cannot be. */
export async function openWebGpu(platform: Platform, wanted: true | GPUDevice): Promise<void> {
  const given = wanted === true ? undefined : wanted;
  // A device that is given may succeed where a request failed.
  opening = given && opening ? opening.then(() => (host ? undefined : open(platform, given))) : opening;
  opening ??= open(platform, given);
  await opening;
  if (given && host && given !== callersDevice) {
    throw new TensorweftError(
      'INVALID_ARGUMENT',
      "init: 'webgpu' already has another GPUDevice, and keeps it until it is lost",
    );
  }
}
