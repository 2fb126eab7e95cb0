// Reads the public API from the built package and its declarations.
import { join } from 'node:path';
import { ModifierFlags } from 'typescript/ast';
import { API, SignatureKind, SymbolFlags } from 'typescript/sync';
import { ADD_ONS } from './bundle.js';
import { root } from './shell.js';
import { Printer } from './signatures.js';

/**
 * @typedef {import('typescript/sync').Symbol} Declared
 * @typedef {import('typescript/sync').Type} Type
 * @typedef {object} Item
 * @property {string[]} signatures
 * @property {string} comment
 * @property {boolean} [isListedOp] Whether docs/ops.md has it.
 * @property {Item[]} [members] Those of a class or an interface.
 * @typedef {{ title: string, items: Item[] }} Section
 */

const types = join(root, 'dist', 'types');
const NAMED_TYPE = SymbolFlags.Class | SymbolFlags.Interface | SymbolFlags.TypeAlias;

/** @param {readonly Declared[]} symbols */
const sorted = (symbols) => symbols.toSorted((a, b) => a.name.localeCompare(b.name, 'en'));
/** @param {Declared} symbol */
const isOurs = (symbol) => symbol.declarations[0]?.path.includes('/dist/types/') ?? true;
/** @param {import('typescript/sync').NodeHandle | undefined} declaration */
const modifiersOf = (declaration) => /** @type {any} */ (declaration?.resolve())?.modifierFlags ?? 0;
/**
 * Whether a signature is a loss's extra overload, which only shortens type errors. Its parameters alone have no names.
 * @param {string} signature
 */
const isForErrors = (signature) => signature.includes('(args_0: ');

class Reader {
  /** @type {Set<Declared>} */
  exported = new Set();

  /** @param {import('typescript/sync').Program} program */
  constructor(program) {
    this.program = program;
    this.checker = program.getProject().checker;
    this.print = new Printer(this.checker);
  }

  /** @param {string} path */
  moduleAt(path) {
    const file = this.program.getSourceFile(path);
    return file && this.checker.getSymbolAtLocation(file);
  }

  /**
   * @param {Declared | undefined} module
   * @returns {[name: string, symbol: Declared][]}
   */
  exportsOf(module) {
    return sorted(module ? this.checker.getExportsOfModule(module) : []).map((symbol) => [
      symbol.name,
      symbol.flags & SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol,
    ]);
  }

  /**
   * A module, and then the namespaces inside it.
   * @param {string} title
   * @param {Declared | undefined} module
   * @param {any} runtime
   * @returns {{ title: string, runtime: any, contents: [string, Declared][] }[]}
   */
  namespaces(title, module, runtime) {
    const all = this.exportsOf(module);
    const contents = all.filter(([, symbol]) => !(symbol.flags & SymbolFlags.ValueModule));
    for (const [, symbol] of contents) this.exported.add(symbol);
    const inner = all.filter((entry) => !contents.includes(entry));
    return [
      { title, runtime, contents },
      ...inner.flatMap(([name, symbol]) => this.namespaces(`${title}.${name}`, symbol, runtime[name])),
    ];
  }

  /**
   * @param {string} name
   * @param {Declared} symbol
   * @param {any} runtime The object that has it at run time.
   * @returns {Item}
   */
  item(name, symbol, runtime) {
    const comment = symbol.getDocumentationComment(this.checker);
    if (symbol.flags & (SymbolFlags.Class | SymbolFlags.Interface))
      return { comment, ...this.structure(name, symbol, runtime?.[name]) };
    if (!(symbol.flags & SymbolFlags.TypeAlias)) return { comment, ...this.value(name, symbol, () => runtime?.[name]) };
    const type = this.checker.getDeclaredTypeOfSymbol(symbol);
    const parameters = type.getAliasSymbol() === symbol ? type.getAliasTypeArguments() : [];
    const generic = parameters.length > 0 ? `<${parameters.map((each) => this.print.type(each)).join(', ')}>` : '';
    return { comment, signatures: [`type ${name}${generic} = ${this.print.definition(type)}`] };
  }

  /**
   * A function, a method, a constant or a property.
   * @param {string} name
   * @param {Declared} symbol
   * @param {() => any} get Its value at run time.
   */
  value(name, symbol, get) {
    const type = this.checker.getTypeOfSymbol(symbol);
    const calls = this.checker.getSignaturesOfType(type, SignatureKind.Call);
    const constructors = this.constructors(name, type, get);
    if (calls.length + constructors.length === 0) return { signatures: [name + this.print.annotation(symbol)] };
    const defaults = get()?.parameters;
    return {
      signatures: [
        ...constructors,
        ...calls.flatMap((call) =>
          [this.print.signature(call, defaults), ...this.print.overloads(call)].map((text) => name + text),
        ),
      ].filter((signature) => !isForErrors(signature)),
      isListedOp: Boolean(defaults) && /\/(ops|functional)\//.test(symbol.declarations[0]?.path ?? '/ops/'),
    };
  }

  /**
   * The public constructors, and then a line with their defaults.
   * @param {string} name
   * @param {Type} type
   * @param {() => any} get The class at run time.
   */
  constructors(name, type, get) {
    const signatures = this.checker
      .getSignaturesOfType(type, SignatureKind.Construct)
      .filter(({ declaration }) => !(modifiersOf(declaration) & ModifierFlags.NonPublicAccessibilityModifier));
    const lines = signatures
      .map((each) => `new ${name}${this.print.signature(each).replace(/\): [^)]*$/, ')')}`)
      .filter((line) => !isForErrors(line));
    const defaults = signatures.flatMap((each) => this.print.defaults(name, each, get()?.parameters));
    return defaults.length > 0 ? [...lines, `// ${name} defaults to ${defaults.join(', ')}`] : lines;
  }

  /**
   * The nearest ancestors that a reader can look up.
   * @param {Declared | undefined} symbol
   * @returns {Declared[]}
   */
  listedBases(symbol) {
    const type = symbol && this.checker.getDeclaredTypeOfSymbol(symbol);
    return (type?.isClassOrInterface() ? this.checker.getBaseTypes(type) : [])
      .flatMap((base) => (base.isIntersectionType() ? base.getTypes() : base))
      .flatMap((base) => base.getSymbol() ?? [])
      .filter((base) => base.flags & NAMED_TYPE)
      .flatMap((base) => (this.exported.has(base) || !isOurs(base) ? [base] : this.listedBases(base)));
  }

  /**
   * A class or an interface, with the members that it does not inherit from a listed base.
   * @param {string} name
   * @param {Declared} symbol
   * @param {any} runtime
   */
  structure(name, symbol, runtime) {
    const bases = this.listedBases(symbol);
    /** @type {(prefix: string, typeOf: (symbol: Declared) => Type, owner: any) => Item[]} */
    const members = (prefix, typeOf, owner) => {
      /** @param {Declared} member */
      const origin = (member) => member.declarations[0]?.resolve() ?? member;
      const inherited = new Set(bases.flatMap((base) => typeOf(base).getProperties()).map(origin));
      return sorted(typeOf(symbol).getProperties()).flatMap((member) => {
        const modifiers = modifiersOf(member.declarations[0]);
        const isHidden = modifiers & ModifierFlags.Private || /#|^prototype$/.test(member.name);
        if (isHidden || inherited.has(origin(member))) return [];
        const label = [
          modifiers & ModifierFlags.Protected ? 'protected ' : '',
          prefix,
          member.flags & SymbolFlags.Transient || !this.checker.isReadonlySymbol(member) ? '' : 'readonly ',
          member.name.replace(/^__@(\w+).*/, '[Symbol.$1]'),
        ].join('');
        const comment = member.getDocumentationComment(this.checker);
        return { comment, ...this.value(label, member, () => owner?.[member.name]) };
      });
    };

    // An interface with a constant of the same name stands for a class.
    const isClass = symbol.flags & (SymbolFlags.Class | SymbolFlags.Variable);
    const heritage = bases.length > 0 ? ` extends ${bases.map((base) => base.name).join(', ')}` : '';
    const calls = this.checker.getDeclaredTypeOfSymbol(symbol).getCallSignatures();
    return {
      signatures: [
        `${isClass ? 'class' : 'interface'} ${name}${heritage}`,
        ...(isClass ? this.constructors(name, this.checker.getTypeOfSymbol(symbol), () => runtime) : []),
        ...calls.map((call) => this.print.signature(call)),
      ],
      members: [
        ...(isClass ? members('static ', (each) => this.checker.getTypeOfSymbol(each), runtime) : []),
        ...members('', (each) => this.checker.getDeclaredTypeOfSymbol(each), runtime?.prototype),
      ],
    };
  }

  /**
   * The types that are not exported but that these items mention, since a change to one can break a caller too.
   * @param {Item[]} items
   */
  mentionedTypes(items) {
    const exportedNames = new Set([...this.exported].map(({ name }) => name));
    const candidates = new Map(
      this.program
        .getSourceFileNames()
        .filter((path) => path.startsWith(types) && !/ops\/(op|parameters)\.d\.ts$/.test(path))
        .flatMap((path) => this.exportsOf(this.moduleAt(path)))
        .filter(
          ([name, symbol]) => symbol.flags & NAMED_TYPE && !exportedNames.has(name) && !this.exported.has(symbol),
        ),
    );
    const reached = [...items];
    for (const { signatures, members = [] } of reached) {
      const text = [signatures, members.map((member) => member.signatures)].join();
      const typeParameters = Array.from(
        text.matchAll(/(?:<|, )(\w+)(?= extends | = )|infer (\w+)/g),
        ([, a, b]) => a ?? b,
      );
      for (const word of text.split(/\W+/).filter((each) => !typeParameters.includes(each))) {
        const symbol = candidates.get(word);
        if (symbol && candidates.delete(word)) reached.push(this.item(word, symbol, undefined));
      }
    }
    return reached.slice(items.length).sort((a, b) => a.signatures[0].localeCompare(b.signatures[0], 'en'));
  }
}

/** @returns {Promise<Section[]>} */
export async function readPublicApi() {
  const entries = [
    { title: 'tw', name: 'tensorweft', path: join(types, 'index.d.ts') },
    // ONNX Runtime defines and documents the interface of `tensorweft/ort`.
    ...ADD_ONS.filter((each) => each !== 'ort').map((each) => ({
      title: `tensorweft/${each}`,
      name: `tensorweft/${each}`,
      path: join(types, each, 'index.d.ts'),
    })),
  ];
  const runtimes = await Promise.all(entries.map(({ name }) => import(name)));
  const compiler = new API({ cwd: root });
  try {
    const options = { strict: true, lib: ['lib.esnext.d.ts', 'lib.dom.d.ts'], types: [] };
    const reader = new Reader(
      compiler.createProgram(
        entries.map(({ path }) => path),
        options,
      ),
    );
    const sections = entries
      .flatMap(({ title, path }, index) => reader.namespaces(title, reader.moduleAt(path), runtimes[index]))
      .map(({ title, runtime, contents }) => ({
        title,
        items: contents.map(([name, symbol]) => reader.item(name, symbol, runtime)),
      }));
    const mentioned = reader.mentionedTypes(sections.flatMap(({ items }) => items));
    return [...sections, { title: 'Types that are not exported', items: mentioned }];
  } finally {
    compiler.close();
  }
}
