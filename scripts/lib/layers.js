// Checks the C++ includes against the "May use" column of the table of layers in docs/architecture.md.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './shell.js';

/** @param {string} cell */
const quotedNames = (cell) => [...cell.matchAll(/`([^`]+)`/g)].map((match) => match[1]);

/** Each C++ folder, with the folders of cpp/ that it may include from. */
function readLayers() {
  const rows = readFileSync(join(root, 'docs', 'architecture.md'), 'utf8').matchAll(
    /^\| `(cpp\/[\w/]+|bindings)` \|.*\|(.*)\|$/gm,
  );
  return [...rows].map(([, folder, mayUse]) => ({ folder, mayUse: quotedNames(mayUse).map((name) => `cpp/${name}`) }));
}

/**
 * A message for each include that crosses layers in a way that the table does not allow.
 * @param {Record<string, string>} sources The text of each C++ file, by its path from the project's root.
 */
export function layerViolations(sources) {
  const layers = readLayers();
  /** @param {string} path */
  const layerOf = (path) => layers.find(({ folder }) => path.startsWith(`${folder}/`));

  return Object.entries(sources).flatMap(([file, text]) => {
    const layer = layerOf(file);
    if (!layer) return [`${file} is in no layer of docs/architecture.md`];
    return [...text.matchAll(/^#include "(.+)"/gm)].flatMap(([, header]) => {
      // Generated shader sources are in no layer, and only a back end may include them.
      const used = layerOf(header) ?? layerOf(`cpp/${header}`);
      const isAllowed = used ? used === layer || layer.mayUse.includes(used.folder) : file.startsWith('cpp/backend/');
      return isAllowed ? [] : [`${file} includes ${header}, which ${layer.folder} may not use`];
    });
  });
}
