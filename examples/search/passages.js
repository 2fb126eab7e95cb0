import { readFile } from 'node:fs/promises';

/** Short enough that the model sees all of a passage. */
const MAX_WORDS = 120;

/**
 * Splits a text into paragraphs, or into lines if it has no blank lines. Long ones are cut into several.
 * @param {string} text
 * @returns {{ line: number, text: string }[]}
 */
export function splitPassages(text) {
  const lines = text.split(/\r\n?|\n/).map((line) => line.split(/\s+/).filter(Boolean));
  const hasParagraphs = /x-+x/.test(lines.map((words) => (words.length > 0 ? 'x' : '-')).join(''));
  /** @type {{ line: number, words: string[] }[]} */
  const passages = [];
  for (const [index, words] of lines.entries()) {
    let open = hasParagraphs && lines[index - 1]?.length > 0 ? passages.at(-1) : undefined;
    for (const word of words) {
      if (!open || open.words.length === MAX_WORDS) {
        open = { line: index + 1, words: [] };
        passages.push(open);
      }
      open.words.push(word);
    }
  }
  return passages.map(({ line, words }) => ({ line, text: words.join(' ') }));
}

/** @param {string} path */
export async function readPassages(path) {
  const bytes = await readFile(path);
  try {
    return splitPassages(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (cause) {
    throw new Error(`${path} is not UTF-8 text; save it as that.`, { cause });
  }
}
