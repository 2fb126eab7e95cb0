// Runs the chat example's model, tokenizer and decoder.
import * as tw from 'tensorweft';
import { loadSafetensors, saveSafetensors } from 'tensorweft/io';
import { buildModel, type Checkpoint } from '../../chat/checkpoint.js';
import { Conversation } from '../../chat/conversation.js';
import { type Folder, readFolder } from '../../chat/folder.js';
import { readGguf } from '../../chat/gguf.js';
import { emit, explaining, report, reportLoading, start } from './runtime.js';

/** A model's folder. */
export type Files = Record<string, Blob>;

export interface Loaded {
  megabytes: number;
  hasTemplate: boolean;
}

/** The next piece of a reply, and the reply's speed so far. */
export interface Piece {
  text: string;
  tokens: number;
  /** The mean time of the tokens after the first, if there are any. */
  msPerToken: number | null;
}

const WEIGHTS = 'model.safetensors';

const settings = { maxTokens: 512, temperature: 0, topK: 40, topP: 0.9 };
let conversation: Conversation;
let replying: AbortController | undefined;

const folderOf = (files: Files): Folder => ({ find: (name) => files[name], read: (name) => files[name].arrayBuffer() });

/** The same folder, with its weights quantised to 4 bits. */
export async function quantize(files: Files): Promise<Files> {
  const show = reportLoading('Quantising the weights to 4 bits…');
  show();
  await start('cpu');
  return explaining('The model did not arrive whole. Check the connection, and try again.', async () => {
    const { model } = await buildModel(await readFolder(folderOf(files), '4', show));
    return { ...files, [WEIGHTS]: new Blob([await saveSafetensors(model.stateDict())]) };
  });
}

/** Reads a folder that `quantize` made. Its weights are a state dict, which needs no converting. */
async function readQuantized(files: Files, show: (fraction: number) => void): Promise<Checkpoint> {
  const onProgress = ({ loaded, total }: { loaded: number; total: number | null }) =>
    show(loaded / (total ?? Infinity));
  const weights = async () =>
    new Map(Object.entries(await loadSafetensors(files[WEIGHTS], { dtype: 'auto', onProgress })));
  return { ...(await readFolder(folderOf(files), 'auto', show)), weights };
}

function whyNotLoaded(name: string, { code, message }: Error & { code?: string }): string {
  if (code === 'LIMIT_EXCEEDED') return `${name} is too large for a browser.`;
  if (code === 'UNSUPPORTED') return `${name} has weights of a type that Tensorweft cannot read. Try Q4_K_M or Q8_0.`;
  if (message.includes('not supported')) return `${name} cannot run here. ${message}`;
  return `${name} is not a language model in the GGUF format, or is damaged.`;
}

/** Loads a GGUF file, or a folder that `quantize` made, and starts a conversation. */
export async function load(source: File | Files): Promise<Loaded> {
  const show = reportLoading('Reading the model…');
  show();
  await start('cpu');
  const loaded = await (source instanceof File
    ? explaining(
        (error) => whyNotLoaded(source.name, error),
        async () => buildModel(await readGguf(source, 'auto', show)),
      )
    : explaining('The saved model is damaged. Delete it, and download it again.', async () =>
        buildModel(await readQuantized(source, show)),
      ));
  const megabytes = tw.memory().cpu.bytes / 1e6;
  tw.manualSeed(Date.now());
  conversation = new Conversation(loaded, settings);
  return { megabytes, hasTemplate: loaded.tokenizer.hasTemplate };
}

const whyNoReply = ({ message }: Error): string =>
  message.includes('context holds')
    ? 'That is more text than the model can hold. Shorten the message, or start a new chat.'
    : 'The model could not reply on this device. Try another.';

/** Emits the reply in pieces, and gives whether the model came to its end. */
export function reply(message: string, device: tw.Device, temperature: number): Promise<boolean> {
  replying = new AbortController();
  const { signal } = replying;
  settings.temperature = temperature;
  report({ state: 'running', message: 'Reading your message…' });
  return explaining(whyNoReply, async () => {
    await start(device);
    conversation.moveTo(device);
    const { isComplete } = await conversation.reply(
      message,
      (text, { tokens: { length }, decodingMs }) =>
        emit({ text, tokens: length, msPerToken: length > 1 ? decodingMs / (length - 1) : null } satisfies Piece),
      signal,
    );
    return isComplete;
  });
}

/** Cuts the reply short. What there is of it stays in the conversation. */
export const stop = (): void => replying?.abort();

export const clear = (): void => conversation.clear();
