import { Template } from '@huggingface/jinja';
import { Tokenizer } from '@huggingface/tokenizers';

/** @typedef {{ role: 'system' | 'user' | 'assistant', content: string }} Message */

/**
 * @typedef {object} ChatFormat
 * @property {string} [template] The Jinja chat template. A base model has none.
 * @property {string} [bosToken]
 * @property {string} [eosToken]
 * @property {number[]} stopIds The tokens that end a reply, besides `eosToken`.
 * @property {boolean} [addBos] Whether every prompt starts with `bosToken`, even if the template leaves it out.
 */

/** Turns messages into tokens, and a reply's tokens into text. */
export class ChatTokenizer {
  #tokenizer;
  #format;
  #template;

  /**
   * @param {Record<string, any>} definition The contents of a tokenizer.json. It is used up.
   * @param {ChatFormat} format
   */
  constructor(definition, format) {
    this.#tokenizer = new Tokenizer(definition, { clean_up_tokenization_spaces: false });
    // The library has built its own maps from these tables, but would keep them too: 12 MB for SmolLM2.
    Object.assign(definition.model, { vocab: null, merges: null });
    Object.assign(this.#tokenizer.model ?? {}, { merges: null });
    this.#format = format;
    // Jinja reads any line ending as a line feed.
    this.#template = format.template ? new Template(format.template.replace(/\r\n?/g, '\n')) : null;
    this.stopIds = new Set([...format.stopIds, format.eosToken && this.#tokenizer.token_to_id(format.eosToken)]);
  }

  get hasTemplate() {
    return this.#template !== null;
  }

  /**
   * The tokens of a text, with none added.
   * @param {string} text
   */
  encode(text) {
    return this.#tokenizer.encode(text, { add_special_tokens: false }).ids;
  }

  /**
   * The tokens after which the model writes its reply. With no template, they are just the messages' text.
   * @param {Message[]} messages
   */
  encodeChat(messages) {
    const { bosToken = '', eosToken = '', addBos } = this.#format;
    const text = this.#template
      ? this.#template.render({ messages, add_generation_prompt: true, bos_token: bosToken, eos_token: eosToken })
      : messages.map(({ content }) => content).join('');
    const start = addBos && !text.startsWith(bosToken) ? bosToken : '';
    return this.#tokenizer.encode(start + text, { add_special_tokens: !this.#template }).ids;
  }

  /**
   * Yields the text of a stream of tokens, as soon as each character is whole.
   * @param {AsyncIterable<number> | Iterable<number>} tokens
   * @param {number[]} [previous] Tokens that the text continues. They decide whether it starts with a space.
   */
  async *decodeStream(tokens, previous = []) {
    const decode = (/** @type {number[]} */ ids) =>
      ids.length > 0 ? this.#tokenizer.decode(ids, { skip_special_tokens: true }) : '';
    /** @type {number[]} */
    let pending = [];
    const pendingText = () => decode([...previous, ...pending]).slice(decode(previous).length);
    for await (const token of tokens) {
      // A model's vocabulary may be padded with rows that stand for no token.
      if (this.#tokenizer.id_to_token(token) === undefined) continue;
      pending.push(token);
      const text = pendingText();
      if (text === '' || text.endsWith('\ufffd')) continue;
      yield text;
      [previous, pending] = [pending, []];
    }
    if (pending.length > 0) yield pendingText();
  }
}
