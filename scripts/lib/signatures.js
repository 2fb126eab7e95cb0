// Prints types and signatures for people. An op's type is a union of every way to call it, which nobody could read.
import { inspect } from 'node:util';
import { SymbolFlags, TypeFormatFlags } from 'typescript/sync';
import { fail } from './shell.js';

/**
 * @typedef {import('typescript/sync').Type} Type
 * @typedef {{ name: string, fallback?: unknown }[]} Defaults The `parameters` that an op or a class has at run time.
 */

const FORMAT =
  TypeFormatFlags.NoTruncation |
  TypeFormatFlags.UseAliasDefinedOutsideCurrentScope |
  TypeFormatFlags.UseSingleQuotesForStringLiteralType;

/** @param {string} type */
const withoutUndefined = (type) => type.replace(/ \| undefined$/, '');

/** @param {string} text */
const tidy = (text) => text.replaceAll('<ArrayBufferLike>', '').replace(/(\?: [^?]*?) \| undefined/g, '$1');

export class Printer {
  /** @param {import('typescript/sync').Checker} checker */
  constructor(checker) {
    this.checker = checker;
  }

  /** @param {Type | undefined} type */
  type(type) {
    return type ? tidy(this.checker.typeToString(type, undefined, FORMAT)) : 'undefined';
  }

  /**
   * What an alias stands for.
   * @param {Type} type
   */
  definition(type) {
    return tidy(this.checker.typeToString(type, undefined, FORMAT | TypeFormatFlags.InTypeAlias));
  }

  /**
   * The part of a property or a parameter that follows its name.
   * @param {import('typescript/sync').Symbol} symbol
   */
  annotation(symbol) {
    const type = this.type(this.checker.getTypeOfSymbol(symbol));
    return symbol.flags & SymbolFlags.Optional ? `?: ${withoutUndefined(type)}` : `: ${type}`;
  }

  /**
   * @param {import('typescript/sync').Signature} signature
   * @param {Defaults} [defaults]
   */
  signature(signature, defaults = []) {
    const parameters = signature.getParameters();
    const declared = this.#declaredParameters(signature);
    if (!declared)
      return tidy(this.checker.signatureToString(signature, undefined, FORMAT)).replace(/^(abstract )?new /, '');

    /** @param {Type} type */
    const bound = (type) => (type.isTypeParameter() && this.checker.getBaseConstraintOfType(type)) || type;
    const printed = [
      ...parameters
        .slice(0, -1)
        .map((leading) => `${leading.name}: ${this.type(bound(this.checker.getTypeOfSymbol(leading)))}`),
      ...declared.map((parameter) => this.#parameter(parameter, defaults)),
    ];
    const result = signature.getReturnType();
    const dependsOnArguments = signature.getTypeParameters().length > 0;
    const widest = (dependsOnArguments && this.checker.getBaseConstraintOfType(result)) || result;
    return `(${printed.join(', ')}): ${this.type(widest)}`;
  }

  /**
   * The calls for which a conditional result has its other type, such as `max` with a dimension.
   * @param {import('typescript/sync').Signature} signature
   */
  overloads(signature) {
    const result = signature.getReturnType();
    if (!result?.isConditionalType() || !this.#declaredParameters(signature)) return [];
    const flags = result.getAliasSymbol()?.name === 'Outputs' && result.getAliasTypeArguments()[2];
    const args = flags
      ? `..., ${this.type(flags).replaceAll("'", '')}: true`
      : `...args: ${this.type(result.getExtendsType())}`;
    return [`(${args}): ${this.type(result.getTrueType())}`];
  }

  /**
   * Each optional parameter of a constructor, with its default.
   * @param {string} className
   * @param {import('typescript/sync').Signature} signature
   * @param {Defaults} [defaults]
   */
  defaults(className, signature, defaults = []) {
    return (this.#declaredParameters(signature) ?? [])
      .filter((parameter) => this.#field(parameter, 'optional') !== 'false')
      .map((parameter) => {
        const name = this.#field(parameter, 'name').slice(1, -1);
        const known = defaults.find((each) => each.name === name);
        if (!known) fail(`${className} needs a static \`parameters\` that gives the default of ${name}.`);
        return `${name} = ${inspect(known.fallback)}`;
      });
  }

  /**
   * @param {Type} parameter A `Parameter` of js/ops/parameters.ts.
   * @param {string} name
   */
  #field(parameter, name) {
    return this.type(this.checker.getTypeOfPropertyOfType(parameter, name));
  }

  /**
   * The P of a last parameter `...args: Arguments<P>`. It is found in one member of that union, `[Named<P>]`.
   * @param {import('typescript/sync').Signature} signature
   */
  #declaredParameters(signature) {
    const rest = signature.hasRestParameter && signature.getParameters().at(-1);
    if (!rest) return undefined;
    /** @param {Type} type */
    const elementsOf = (type) => (type.isTupleType() ? this.checker.getTypeArguments(type) : []);
    const type = this.checker.getTypeOfSymbol(rest);
    const ways = (type.isTypeParameter() && this.checker.getBaseConstraintOfType(type)) || type;
    const named = (ways.isUnionType() ? ways.getTypes() : [ways])
      .map(elementsOf)
      .find((elements) => elements.length === 1 && elements[0].getAliasSymbol()?.name === 'Named');
    return named && elementsOf(named[0].getAliasTypeArguments()[0]);
  }

  /**
   * @param {Type} parameter A `Parameter` of js/ops/parameters.ts.
   * @param {Defaults} defaults
   */
  #parameter(parameter, defaults) {
    const [quoted, fallback, optional, spreads, byName] = ['name', 'fallback', 'optional', 'spreads', 'byName'].map(
      (field) => this.#field(parameter, field),
    );
    const [name, type] = [quoted.slice(1, -1), withoutUndefined(fallback)];
    if (optional === 'false') return `${spreads === 'true' ? '...' : ''}${name}: ${type}`;
    const known = defaults.find((each) => each.name === name);
    const text = known ? `${name}: ${type} = ${inspect(known.fallback)}` : `${name}?: ${type}`;
    return byName === 'true' ? `*, ${text}` : text;
  }
}
