// The subset of GLSL ES 3.00 that our shaders keep to. Each rule avoids a reported bug or a limit of phones' drivers.
// Rules look at the text before preprocessing, so they cover the branches of every #if. This runs in Node and in a page.

const BOOLEAN_BUILT_INS = [
  'all',
  'any',
  'not',
  'equal',
  'notEqual',
  'isnan',
  'isinf',
  'bool',
  'bvec2',
  'bvec3',
  'bvec4',
];
const ORDER_BUILT_IN = /^(less|greater)Than(Equal)?$/;
/** V and S are macros for the shader's vector and scalar types. */
const CONVERSION = /\b(?:[iu]?vec[234]|u?int|float|V|S)\s*\(/g;
/** The least MAX_FRAGMENT_UNIFORM_VECTORS that OpenGL ES 3.0 allows. */
const MIN_UNIFORM_VECTORS = 224;

const matches = (text, pattern) => [...text.matchAll(pattern)];
const found = (text, pattern) => matches(text, pattern).map(([each]) => each);

/** The index just past the bracket that closes the one at `open`. */
function endOfGroup(text, open) {
  let depth = 0;
  for (let i = open; i < text.length; i++) {
    if ('([{'.includes(text[i])) depth++;
    else if (')]}'.includes(text[i]) && --depth === 0) return i + 1;
  }
  return text.length;
}

function functionsOf(source) {
  return matches(source, /^\s*(\w+) (\w+)\(([^()]*)\)\s*\{/gm).map(({ 0: head, 1: type, 2: name, index }) => ({
    type,
    name,
    text: source.slice(index, endOfGroup(source, index + head.length - 1)),
  }));
}

/** The expression with its brackets emptied, so that only its outermost operators remain. */
function outline(expression) {
  let text = '';
  for (let i = 0; i < expression.length; ) {
    const opens = '(['.includes(expression[i]);
    text += opens ? '()' : expression[i];
    i = opens ? endOfGroup(expression, i) : i + 1;
  }
  return text.trim();
}

function isBoolean(expression, booleanNames) {
  const outer = outline(expression);
  if (outer === '()') return isBoolean(expression.trim().slice(1, -1), booleanNames);
  if (outer.includes('?')) return false;
  if (/[=!<>]=|&&|\|\||(?<![<>])[<>](?![<>])|^!/.test(outer)) return true;
  const [, name = ''] = /^(\w+)(?:\(\))?(?:\.[xyzw]+)?$/.exec(outer) ?? [];
  return booleanNames.has(name) || ORDER_BUILT_IN.test(name);
}

/** Conversions of booleans to numbers that are not a whole initialiser, argument or return value. */
function booleanOperands(source) {
  const functions = functionsOf(source);
  const isBooleanType = ({ type }) => /^(bool|bvec\d)$/.test(type);
  // `select` and the like are overloaded on numbers, so a name counts only if every overload gives a boolean.
  const predicates = functions.filter(({ name }) => functions.every((f) => f.name !== name || isBooleanType(f)));
  return functions.flatMap(({ text }) => {
    const variables = matches(text, /\b(?:bool|bvec\d) (\w+)/g).map(([, name]) => name);
    const names = new Set([...BOOLEAN_BUILT_INS, ...predicates.map(({ name }) => name), ...variables]);
    return matches(text, CONVERSION).flatMap(({ 0: head, index }) => {
      const end = endOfGroup(text, index + head.length - 1);
      if (!isBoolean(text.slice(index + head.length, end - 1), names)) return [];
      const isAlone =
        /(\w\(|,|\s=|return)\s*$/.test(text.slice(0, index).slice(-12)) && /^\s*[;,)]/.test(text.slice(end));
      return isAlone ? [] : text.slice(index, end);
    });
  });
}

function shiftedScalarCasts(source) {
  return matches(source, /\buint\(/g).flatMap(({ 0: head, index }) => {
    const end = endOfGroup(source, index + head.length - 1);
    return /^\s*>>/.test(source.slice(end, end + 8)) ? source.slice(index, end) : [];
  });
}

function lacksHighPrecision(source) {
  const types = new Set(['float', 'int', ...found(source, /\b[iu]?sampler\w+/g)]);
  const undeclared = [...types].filter((type) => !source.includes(`precision highp ${type};`));
  return [...undeclared, ...found(source, /\b(lowp|mediump)\b/g)];
}

/** ANGLE drops the functions that `main` does not reach before it looks for these calls. */
function allowsFastMath(source) {
  const functions = functionsOf(source);
  const reached = new Set(['main']);
  for (const name of reached) {
    for (const { text } of functions.filter((each) => each.name === name)) {
      for (const [, callee] of matches(text, /\b(\w+)\(/g)) reached.add(callee);
    }
  }
  return reached.has('isnan') || reached.has('isinf') ? [] : ['main'];
}

/** Every element of a uniform array takes a vector, whatever its type. */
export function uniformVectorsOf(source) {
  const lengths = matches(source, /\buniform \w+ \w+(?:\[(\d+)\])?;/g).map(([, length]) => Number(length ?? 1));
  return lengths.reduce((sum, length) => sum + length, 0);
}

/** Each gives the pieces of a fragment shader that break it. */
const RULES = {
  // Adreno 6xx holds their members in 16 bits, even highp ones (KhronosGroup/WebGL issue 3351).
  'no structs': (source) => found(source, /\bstruct\b\s*\w*/g),
  // Mali finds no precision for an array type, and fails with error S0032.
  'no array constructors': (source) => found(source, /\b\w+\s*\[[^\]]*\]\s*\(/g),
  'no arrays as parameters or results': (source) =>
    found(source, /^\s*\w+ \w+\([^()]*\[[^()]*\)\s*\{|\b\w+\s*\[[^\]]*\] \w+\s*[(;,=)]/gm),
  // Such a number has no precision of its own, and Adreno computes with it in 16 bits (KhronosGroup/WebGL pull 3192).
  'no arithmetic on a converted boolean': booleanOperands,
  // Adreno 5xx and 6xx shift it as if it were still signed (KhronosGroup/WebGL issue 2989).
  'no right shift of a scalar cast to uint': shiftedScalarCasts,
  'highp for every type': lacksHighPrecision,
  // Otherwise ANGLE compiles it for Metal with fast math, which ignores infinities and NaN.
  'a call of isnan or isinf': allowsFastMath,
  [`at most ${MIN_UNIFORM_VECTORS / 2} uniform vectors, to leave the driver half`]: (source) =>
    uniformVectorsOf(source) > MIN_UNIFORM_VECTORS / 2 ? [String(uniformVectorsOf(source))] : [],
};

export const isFragmentShader = (source) => !source.includes('gl_Position');

/** How fragment shaders leave the subset, as distinct lines of "rule: the text that breaks it". */
export function violationsOf(...sources) {
  const lines = sources.flatMap((source) =>
    Object.entries(RULES).flatMap(([rule, check]) => check(source).map((text) => `${rule}: ${text.trim()}`)),
  );
  return [...new Set(lines)];
}

/** Collects the text of every fragment shader that this page compiles from now on. */
export function recordShaders() {
  const sources = new Set();
  const { prototype } = WebGL2RenderingContext;
  const { shaderSource } = prototype;
  prototype.shaderSource = function (shader, source) {
    if (isFragmentShader(source)) sources.add(source);
    shaderSource.call(this, shader, source);
  };
  return sources;
}
