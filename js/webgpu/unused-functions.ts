/** In our shaders, only a declaration at module scope starts a line without a space or a closing brace. */
const DECLARATION_START = /\n(?=[^\s}])/;

/**
 * WGSL without the functions that `main` never reaches. They are about half of a shader, and a browser parses one
 * shader at a time, at about a kilobyte a millisecond.
 */
export function withoutUnusedFunctions(source: string): string {
  const declarations = source.split(DECLARATION_START).map((text) => ({ text, name: /^fn (\w+)/.exec(text)?.[1] }));
  const functions = new Map(declarations.map(({ name, text }) => [name, text]));
  const reached = new Set<string | undefined>(['main']);
  for (const name of reached) {
    for (const callee of functions.get(name)?.match(/\w+(?=\()/g) ?? []) reached.add(callee);
  }
  return declarations.flatMap(({ name, text }) => (!name || reached.has(name) ? text : [])).join('\n');
}
