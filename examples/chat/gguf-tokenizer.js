// Rebuilds a tokenizer.json from the vocabulary in a GGUF file's metadata.
import { ChatTokenizer } from './tokenizer.js';

const TOKEN_TYPES = { normal: 1, unknown: 2, control: 3, userDefined: 4 };
/** Chat models end a turn with one of these, and their files do not always say so. */
const END_OF_TURN = ['<|eot_id|>', '<|im_end|>', '<|end|>', '<|endoftext|>'];

/** @param {string} digits The pattern for a run of digits that may be one token. */
const llama3Split = (digits) => ({
  type: 'Split',
  behavior: 'Isolated',
  invert: false,
  pattern: {
    Regex: String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  },
});
const GPT2_SPLIT = { type: 'ByteLevel', use_regex: true };
const BYTES_ONLY = { type: 'ByteLevel', use_regex: false };

/**
 * How a text is cut into words before merging. A file gives only the name of its method.
 * @type {Map<string, object[]>}
 */
const PRE_TOKENIZERS = new Map([
  ['gpt-2', [GPT2_SPLIT]],
  ['smollm', [{ type: 'Digits', individual_digits: true }, GPT2_SPLIT]],
  ['llama-bpe', [llama3Split(String.raw`\p{N}{1,3}`), BYTES_ONLY]],
  ['qwen2', [llama3Split(String.raw`\p{N}`), BYTES_ONLY]],
]);

/** @typedef {(key: string) => any} Field Reads a key of the metadata, after `tokenizer.ggml.`. */

/**
 * Byte-level BPE, as in GPT-2 and Llama 3.
 * @param {Field} field
 */
function byteLevelBpe(field) {
  const pretokenizers = PRE_TOKENIZERS.get(field('pre'));
  if (!pretokenizers) {
    const known = [...PRE_TOKENIZERS.keys()].join(', ');
    throw new Error(`The pre-tokenizer "${field('pre') ?? 'default'}" is not supported, only ${known}.`);
  }
  return {
    normalizer: null,
    pre_tokenizer: { type: 'Sequence', pretokenizers },
    model: { merges: field('merges'), ignore_merges: field('pre') === 'llama-bpe' },
    decoder: { type: 'ByteLevel' },
  };
}

/**
 * SentencePiece's BPE, as in Llama 2. It lists no merges: any two tokens that spell a third may merge, in the order of
 * that token's score.
 * @param {Field} field
 */
function sentencePieceBpe(field) {
  const [tokens, scores, types] = [/** @type {string[]} */ (field('tokens')), field('scores'), field('token_type')];
  const known = new Set(tokens);
  const merges = [...tokens.keys()]
    .filter((id) => types[id] === TOKEN_TYPES.normal)
    .sort((a, b) => scores[b] - scores[a])
    .flatMap((id) => Array.from(tokens[id].split(''), (_, cut) => [tokens[id].slice(0, cut), tokens[id].slice(cut)]))
    .filter(([left, right]) => known.has(left) && known.has(right));
  const prefix = field('add_space_prefix') === false ? '' : '▁';
  return {
    normalizer: {
      type: 'Sequence',
      normalizers: [
        { type: 'Prepend', prepend: prefix },
        { type: 'Replace', pattern: { String: ' ' }, content: '▁' },
      ],
    },
    pre_tokenizer: null,
    model: { merges, byte_fallback: true, unk_token: tokens[field('unknown_token_id') ?? 0] },
    decoder: {
      type: 'Sequence',
      decoders: [
        { type: 'Replace', pattern: { String: '▁' }, content: ' ' },
        { type: 'ByteFallback' },
        { type: 'Fuse' },
        { type: 'Strip', content: ' ', start: prefix.length },
      ],
    },
  };
}

/** @param {Record<string, any>} metadata */
export function ggufTokenizer(metadata) {
  /** @type {Field} */
  const field = (key) => metadata[`tokenizer.ggml.${key}`];
  const kind = field('model');
  if (kind !== 'gpt2' && kind !== 'llama') {
    throw new Error(`The tokenizer "${kind ?? 'none'}" is not supported, only gpt2 and llama.`);
  }
  const lists = ['tokens', 'token_type', kind === 'gpt2' ? 'merges' : 'scores'];
  const missing = lists.find((key) => field(key) === undefined);
  if (missing) throw new Error(`The file has no tokenizer.ggml.${missing}.`);

  const [tokens, types] = [/** @type {string[]} */ (field('tokens')), field('token_type')];
  const addedTokens = [...tokens.keys()]
    .filter((id) => [TOKEN_TYPES.unknown, TOKEN_TYPES.control, TOKEN_TYPES.userDefined].includes(types[id]))
    .map((id) => ({ id, content: tokens[id], special: types[id] !== TOKEN_TYPES.userDefined, normalized: false }));
  const { model, ...stages } = kind === 'gpt2' ? byteLevelBpe(field) : sentencePieceBpe(field);
  const vocab = Object.fromEntries(tokens.map((token, id) => [token, id]));
  const endsOfTurn = addedTokens.filter(({ content }) => END_OF_TURN.includes(content)).map(({ id }) => id);
  return new ChatTokenizer(
    { ...stages, model: { type: 'BPE', vocab, ...model }, added_tokens: addedTokens, post_processor: null },
    {
      template: metadata['tokenizer.chat_template'],
      bosToken: tokens[field('bos_token_id')],
      eosToken: tokens[field('eos_token_id')],
      stopIds: [field('eot_token_id') ?? [], field('eom_token_id') ?? [], endsOfTurn].flat(),
      addBos: field('add_bos_token') ?? (kind === 'llama' || field('pre') === 'llama-bpe'),
    },
  );
}
