import { Decoder } from './decoder.js';
import { sample } from './sampling.js';

/** @import { Llama } from './llama.js' */
/** @import { Sampling } from './sampling.js' */
/** @import { ChatTokenizer, Message } from './tokenizer.js' */

/**
 * @typedef {object} Reply
 * @property {number[]} tokens With the one that ended the reply, if the model ended it.
 * @property {boolean} isComplete Whether the model ended it.
 * @property {number} promptTokens The length of the conversation before the reply.
 * @property {number} cachedTokens How many of those were already in the cache.
 * @property {number} prefillMs The time to the first token.
 * @property {number} decodingMs The time for the others.
 */

/** A chat's messages, and the cache that saves reading them again in each turn. */
export class Conversation {
  #model;
  #tokenizer;
  #decoder;
  #settings;
  /** @type {Message[]} */
  #messages = [];

  /**
   * @param {{ model: Llama, tokenizer: ChatTokenizer }} loaded
   * @param {Sampling & { maxTokens: number, system?: string }} settings
   */
  constructor({ model, tokenizer }, settings) {
    this.#model = model;
    this.#tokenizer = tokenizer;
    this.#decoder = new Decoder(model);
    this.#settings = settings;
    this.clear();
  }

  /** Forgets all but the system message. */
  clear() {
    const { system } = this.#settings;
    this.#messages = system === undefined ? [] : [{ role: 'system', content: system }];
  }

  /**
   * Adds a user's message and the model's reply. If it throws, neither is added.
   * @param {string} message
   * @param {(text: string, soFar: Reply) => void} write Gets each piece of the reply as it is made.
   * @param {AbortSignal} [signal] Cuts the reply short.
   */
  async reply(message, write, signal) {
    /** @type {Message[]} */
    const messages = [...this.#messages, { role: 'user', content: message }];
    const prompt = this.#tokenizer.encodeChat(messages);
    /** @type {Reply} */
    const reply = {
      tokens: [],
      isComplete: false,
      promptTokens: prompt.length,
      cachedTokens: 0,
      prefillMs: 0,
      decodingMs: 0,
    };
    const continued = this.#tokenizer.hasTemplate ? [] : prompt;
    let content = '';
    for await (const text of this.#tokenizer.decodeStream(this.#generate(prompt, reply, signal), continued)) {
      write(text, reply);
      content += text;
    }
    this.#messages = [...messages, { role: 'assistant', content }];
    return reply;
  }

  /**
   * Moves the model. The messages stay, and the next reply reads them again.
   * @param {import('tensorweft').Device} device
   */
  moveTo(device) {
    if (device === this.#model.device) return;
    const decoder = new Decoder(this.#model.to(device));
    this.#decoder.dispose();
    this.#decoder = decoder;
  }

  dispose() {
    this.#decoder.dispose();
  }

  /**
   * Yields the tokens to show, and records them and their times in `reply`.
   * @param {number[]} prompt
   * @param {Reply} reply
   * @param {AbortSignal} [signal]
   */
  async *#generate(prompt, reply, signal) {
    const [start, computedBefore] = [performance.now(), this.#decoder.tokensComputed];
    for await (const token of this.#decoder.generate(prompt, (logits) => sample(logits, this.#settings))) {
      if (reply.tokens.length === 0) {
        reply.prefillMs = performance.now() - start;
        reply.cachedTokens = prompt.length - (this.#decoder.tokensComputed - computedBefore);
      }
      reply.tokens.push(token);
      reply.decodingMs = performance.now() - start - reply.prefillMs;
      reply.isComplete = this.#tokenizer.stopIds.has(token);
      if (reply.isComplete) return;
      yield token;
      if (reply.tokens.length === this.#settings.maxTokens || signal?.aborted) return;
    }
  }
}
