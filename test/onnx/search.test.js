import { splitPassages } from '../../examples/search/passages.js';

test.each(['\n', '\r\n', '\r'])('paragraphs are passages, with lines that end in %j', (end) => {
  expect(splitPassages(['', 'one  two', '\tthree', ' ', '', 'four', ''].join(end))).toEqual([
    { line: 2, text: 'one two three' },
    { line: 6, text: 'four' },
  ]);
});

test('without paragraphs, lines are passages', () => {
  expect(splitPassages('\none\ntwo\n\n').map(({ text }) => text)).toEqual(['one', 'two']);
});

test('a long paragraph is cut, and loses nothing', () => {
  const words = Array.from({ length: 300 }, (_, index) => `w${index}`);
  const passages = splitPassages(words.join(' '));
  expect(passages).toHaveLength(3);
  expect(passages.map(({ text }) => text).join(' ')).toBe(words.join(' '));
});
