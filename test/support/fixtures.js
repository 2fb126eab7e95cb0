import { readdirSync, readFileSync } from 'node:fs';

const folder = new URL('../fixtures/', import.meta.url);

/** @param {string} name */
export const readFixture = (name) =>
  readFileSync(new URL(name, folder), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export const opRecords = readdirSync(new URL('ops/', folder)).flatMap((file) => readFixture(`ops/${file}`));

/** [op, its records], for `test.each`. */
export const recordsByOp = [...new Set(opRecords.map(({ op }) => op))].map((op) => [
  op,
  opRecords.filter((record) => record.op === op),
]);
