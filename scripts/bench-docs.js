// npm run bench:docs [-- file... --machine name]: remakes the docs' tables and chart from bench/results.json, after
// merging into it the entries in any files from another machine.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { writeBenchDocs } from './lib/bench-docs.js';
import { mergeEntries, parseEntries, readResults, writeResults } from './lib/bench-results.js';
import { fail } from './lib/shell.js';

const { values, positionals: files } = parseArgs({ allowPositionals: true, options: { machine: { type: 'string' } } });

let results = readResults();
for (const file of files) {
  try {
    const entries = parseEntries(readFileSync(file, 'utf8'));
    if (entries.length === 0) throw new Error('it holds no results');
    results = mergeEntries(results, entries, values.machine);
  } catch (error) {
    fail(`Could not merge ${file}: ${/** @type {Error} */ (error).message}`);
  }
}
writeResults(results);
writeBenchDocs();
