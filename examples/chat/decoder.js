// Runs a model over a growing text, and keeps the keys and values of what it has read.
import * as tw from 'tensorweft';

const FIRST_CAPACITY = 256;
/** A prompt is read this many tokens at a time: enough for fast matrix products, in little working memory. */
const PREFILL_CHUNK = 128;

/** @import { LayerCache, Llama } from './llama.js' */

export class Decoder {
  #model;
  #cache;
  #step;
  /**
   * The tokens that the cache holds.
   * @type {number[]}
   */
  #tokens = [];
  /** How many tokens have gone through the model. Those found in the cache do not count. */
  tokensComputed = 0;

  /** @param {Llama} model */
  constructor(model) {
    this.#model = model;
    this.#cache = tw.keep(model.newCache(FIRST_CAPACITY));
    this.#step = this.#compileStep();
  }

  /**
   * The logits of the token that follows `tokens`. Any start that they share with the last call's is not read again.
   * @param {number[]} tokens
   */
  predict(tokens) {
    // The last token is always read, because its logits are not in the cache.
    let shared = 0;
    while (shared < tokens.length - 1 && tokens[shared] === this.#tokens[shared]) shared++;
    this.#tokens.length = shared;
    while (this.#cache[0].keys.size(1) < tokens.length) this.#doubleCache();

    for (;;) {
      const start = this.#tokens.length;
      const chunk = tokens.slice(start, start + PREFILL_CHUNK);
      const logits = tw.scope(() => {
        const [ids, positions] = [tw.tensor(chunk, 'int64'), tw.arange(start, start + chunk.length)].map((each) =>
          each.to(this.#model.device),
        );
        // Prompts have all sorts of lengths, so only the single-token step repays compiling.
        return chunk.length === 1 ? this.#step(ids, positions) : this.#lastLogits(ids, positions);
      });
      this.#tokens.push(...chunk);
      this.tokensComputed += chunk.length;
      if (this.#tokens.length === tokens.length) return logits;
      logits.dispose();
    }
  }

  /**
   * Yields the tokens that follow a prompt, until the model's context is full.
   * @param {number[]} prompt
   * @param {(logits: tw.Tensor) => tw.Tensor} choose Picks the next token.
   */
  async *generate(prompt, choose) {
    const { contextLength } = this.#model.config;
    if (prompt.length >= contextLength) {
      throw new Error(`The text has ${prompt.length} tokens, and the model's context holds only ${contextLength}.`);
    }
    const tokens = [...prompt];
    while (tokens.length < contextLength) {
      const chosen = tw.scope(() => choose(this.predict(tokens)));
      const token = Number((await chosen.read())[0]);
      chosen.dispose();
      tokens.push(token);
      yield token;
    }
  }

  dispose() {
    this.#step.dispose();
    this.#cache.forEach(disposeOfLayer);
  }

  /**
   * @param {tw.Tensor} ids
   * @param {tw.Tensor} positions
   */
  #lastLogits(ids, positions) {
    return tw.noGrad(() => this.#model.logits(this.#model.forward(ids, positions, this.#cache).at(-1)));
  }

  #compileStep() {
    return tw.compile((/** @type {tw.Tensor} */ id, /** @type {tw.Tensor} */ position) =>
      this.#lastLogits(id, position),
    );
  }

  /** A compiled step holds on to the cache that it was traced with, so a new cache needs a new step. */
  #doubleCache() {
    this.#step.dispose();
    const doubled = (/** @type {tw.Tensor} */ rows) => tw.nn.functional.pad(rows, [0, 0, 0, rows.size(1)]);
    this.#cache = this.#cache.map((layer) => {
      const larger = tw.keep({ keys: doubled(layer.keys), values: doubled(layer.values) });
      disposeOfLayer(layer);
      return larger;
    });
    this.#step = this.#compileStep();
  }
}

/** @param {LayerCache} layer */
function disposeOfLayer({ keys, values }) {
  keys.dispose();
  values.dispose();
}
