// Records the equality checks of node:assert and Chai.
'use strict';

const { apply } = Reflect;

/** @typedef {() => Pick<import('./checks.cjs').Checks, 'add'> | undefined} Current gives the checks of the test that is running */

/**
 * Makes a stack what it would be without the wrapper.
 * @param {unknown} thrown
 * @param {Function} wrapper
 */
function hide(thrown, wrapper) {
  try {
    const error = /** @type {Error} */ (thrown);
    const lines = error.stack?.split('\n') ?? [];
    const at = lines.findIndex((line) => /^\s+at /.test(line) && line.includes(__filename));
    if (at < 0) return;
    const below = { stack: '' };
    Error.captureStackTrace(below, wrapper);
    // The frame that the wrapper pushed off the end comes back.
    const room = lines.length - at;
    error.stack = [...lines.slice(0, at), ...below.stack.split('\n').slice(1, 1 + room)].join('\n');
  } catch {
    // It is no error, or is frozen.
  }
}

/**
 * @param {Function} original
 * @param {Current} current
 */
function recording(original, current) {
  /** @this {unknown} @param {unknown[]} args */
  function check(...args) {
    let passed = false;
    try {
      const result = apply(original, this, args);
      passed = true;
      return result;
    } catch (error) {
      hide(error, check);
      throw error;
    } finally {
      if (args.length >= 2) current()?.add(args[1], args[0], passed, check);
    }
  }
  return Object.defineProperties(check, { name: { value: original.name }, length: { value: original.length } });
}

/**
 * Must be called before any test file is loaded, since one may keep the functions.
 * @param {Current} current
 */
function recordAssert(current) {
  const assert = require('node:assert');
  /** @type {Map<Function, Function>} */
  const wrappers = new Map();
  for (const owner of [assert, assert.strict]) {
    for (const name of ['equal', 'strictEqual', 'deepEqual', 'deepStrictEqual']) {
      const original = Reflect.get(owner, name);
      if (!wrappers.has(original)) wrappers.set(original, recording(original, current));
      Reflect.set(owner, name, wrappers.get(original));
    }
  }
  require('node:module').syncBuiltinESMExports();
}

/** @type {WeakSet<object>} */
const recorded = new WeakSet();

/**
 * Records the checks of the Chai that a test file would load, if there is one.
 * @param {string} file
 * @param {Current} current
 */
function recordChai(file, current) {
  try {
    const { Assertion, util } = require('node:module').createRequire(file)('chai');
    if (recorded.has(Assertion)) return;
    recorded.add(Assertion);
    const original = Assertion.prototype.assert;
    /** @this {{_obj: unknown}} @param {unknown[]} args */
    Assertion.prototype.assert = function assert(...args) {
      if (typeof args[1] === 'string' && /^expected #\{this\} to (deeply )?equal #\{exp\}$/.test(args[1]) && !util.flag(this, 'negate')) {
        current()?.add(args[3], args.length > 4 ? args[4] : this._obj, Boolean(args[0]), assert);
      }
      try {
        return apply(original, this, args);
      } catch (error) {
        hide(error, assert);
        throw error;
      }
    };
  } catch {
    // There is none, or it is a module that this Node cannot require.
  }
}

module.exports = { recordAssert, recordChai };
