// Makes bounded copies of the values that a test compares. It runs none of the
// test's code: no getter, proxy trap, toJSON or custom inspection.
'use strict';

// Taken now, since a test may put mocks in their place.
const { isArrayBufferView, isDate, isMap, isNativeError, isProxy, isRegExp, isSet, isTypedArray, isUint8Array } = require('node:util').types;
const { apply, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
const { create, is } = Object;
const { isArray } = Array;
const { isFinite } = Number;
const { stringify } = JSON;
const { fromCharCode } = String;
const bufferOf = Buffer.from.bind(Buffer);
const { toISOString, getTime } = Date.prototype;
const mapEntries = Map.prototype.entries;
const setValues = Set.prototype.values;
const regExpSource = /** @type {() => string} */ (getOwnPropertyDescriptor(RegExp.prototype, 'source')?.get);
const typedLength = /** @type {() => number} */ (getOwnPropertyDescriptor(getPrototypeOf(Uint8Array.prototype) ?? {}, 'length')?.get);
const regExpFlags = Object.entries({ g: 'global', i: 'ignoreCase', m: 'multiline', s: 'dotAll', u: 'unicode', y: 'sticky' })
  .map(([flag, name]) => ({ flag, get: /** @type {() => boolean} */ (getOwnPropertyDescriptor(RegExp.prototype, name)?.get) }));

const DEEPEST = 64;
const NOT_JSON = Symbol();
const HALF_A_PAIR = /\p{Surrogate}/u;
const WORDY = /[ -~\x80-\xff]{6}/;
const UTF8_OR_BYTE = /((?:[^\x80-\xff]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})+)|[^]/g;

/**
 * Returns a property that is plain data, the object's own or inherited.
 * @param {object | null} on
 * @param {string} key
 * @returns {unknown}
 */
function data(on, key) {
  for (; on && !isProxy(on); on = getPrototypeOf(on)) {
    const found = getOwnPropertyDescriptor(on, key);
    if (found) return found.value;
  }
  return undefined;
}

/**
 * Goes by names, because a runner may give each test file a realm of its own.
 * @param {object} value
 */
function className(value) {
  const made = data(getPrototypeOf(value), 'constructor');
  const name = typeof made === 'function' ? data(made, 'name') : '[no prototype]';
  return typeof name === 'string' ? name : '';
}

/**
 * Returns a copy of a value that JSON holds exactly in about `room.left` characters, or NOT_JSON.
 * @param {unknown} value
 * @param {{left: number}} room
 * @param {number} depth
 * @returns {unknown}
 */
function copy(value, room, depth) {
  if ((room.left -= typeof value === 'string' ? value.length + 2 : 2) < 0) return NOT_JSON;
  if (typeof value === 'string') return HALF_A_PAIR.test(value) ? NOT_JSON : value;
  if (typeof value === 'number') return isFinite(value) && !is(value, -0) ? value : NOT_JSON;
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value !== 'object' || depth > DEEPEST || isProxy(value)) return NOT_JSON;
  const list = isArray(value);
  if (className(value) !== (list ? 'Array' : 'Object') || (list && value.length > room.left)) return NOT_JSON;
  const keys = ownKeys(value);
  if (list && (keys.length !== value.length + 1 || keys[value.length] !== 'length')) return NOT_JSON;
  const made = list ? [] : create(null);
  for (let i = 0; i < (list ? value.length : keys.length); i++) {
    const key = keys[i];
    const found = getOwnPropertyDescriptor(value, key);
    if (typeof key !== 'string' || !found?.enumerable || (!list && copy(key, room, 0) === NOT_JSON)) return NOT_JSON;
    if ((made[key] = copy(found.value, room, depth + 1)) === NOT_JSON) return NOT_JSON;
  }
  return made;
}

/**
 * Returns bytes as a quoted text, or '' if they hold none. A secret is found in a text, and not among numbers.
 * @param {Uint8Array} value
 * @param {number} room
 */
function bytesAsText(value, room) {
  const length = apply(typedLength, value, []);
  let bytes = '';
  for (let i = 0; i < length && i < 4 * room; i++) bytes += fromCharCode(value[i]);
  if (!WORDY.test(bytes)) return '';
  const spell = (/** @type {string} */ byte, /** @type {string | undefined} */ valid) =>
    (valid ? stringify(bufferOf(valid, 'latin1').toString()).slice(1, -1) : `\\x${byte.charCodeAt(0).toString(16)}`);
  return `"${bytes.replace(UTF8_OR_BYTE, spell)}"`;
}

/** Prints a value much as Node does, until the room is used up. */
class Printer {
  /** @param {number} room */
  constructor(room) {
    this.room = room;
    this.text = '';
    this.cut = false;
    /** @type {object[]} */
    this.inside = [];
  }

  /** @param {string} text */
  put(text) {
    const left = this.room - this.text.length;
    this.text += text.length > left ? text.slice(0, left) : text;
    this.cut ||= text.length > left;
  }

  /** @param {unknown} value */
  print(value) {
    if (typeof value === 'string') this.put(stringify(value.slice(0, this.room)));
    else if (typeof value === 'bigint') this.put(`${value}n`);
    else if (value === null || (typeof value !== 'object' && typeof value !== 'function')) this.put(is(value, -0) ? '-0' : String(value));
    else if (isProxy(value)) this.put('[Proxy]');
    else if (typeof value === 'function') this.put(`[Function: ${text(value, 'name') || '(anonymous)'}]`);
    else if (isDate(value)) this.put(isFinite(apply(getTime, value, [])) ? apply(toISOString, value, []) : 'Invalid Date');
    else if (isRegExp(value)) this.put(`/${apply(regExpSource, value, [])}/${regExpFlags.map(({ flag, get }) => (apply(get, value, []) ? flag : '')).join('')}`);
    else if (isNativeError(value)) this.put(`[${className(value)}: ${text(value, 'message')}]`);
    else if (this.inside.includes(value)) this.put('[Circular]');
    else if (this.inside.length > DEEPEST) this.cut = true;
    else this.container(value);
  }

  /** @param {object} value */
  container(value) {
    const name = className(value);
    const quoted = isUint8Array(value) ? bytesAsText(value, this.room) : '';
    if (quoted) {
      this.put(`${name} ${quoted}`);
      return;
    }
    const list = isArray(value) || isTypedArray(value);
    this.put(`${name === 'Object' || name === 'Array' || name === '' ? '' : `${name} `}${list ? '[' : '{'}`);
    this.inside.push(value);
    let items = 0;
    const next = () => {
      this.put(items++ ? ', ' : ' ');
      return !this.cut;
    };
    if (list) {
      const length = isArray(value) ? value.length : apply(typedLength, value, []);
      for (let i = 0; i < length && next(); i++) this.property(getOwnPropertyDescriptor(value, i));
    }
    for (const item of isSet(value) ? apply(setValues, value, []) : []) {
      if (!next()) break;
      this.print(item);
    }
    for (const [key, item] of isMap(value) ? apply(mapEntries, value, []) : []) {
      if (!next()) break;
      this.print(key);
      this.put(' => ');
      this.print(item);
    }
    for (const key of this.cut || isArrayBufferView(value) ? [] : ownKeys(value)) {
      const found = getOwnPropertyDescriptor(value, key);
      if (!found?.enumerable || (list && typeof key === 'string' && /^\d+$/.test(key))) continue;
      if (!next()) break;
      this.put(`${typeof key !== 'string' ? `[${String(key)}]` : /^[\w$]+$/.test(key) ? key : stringify(key)}: `);
      this.property(found);
    }
    this.inside.pop();
    this.put(`${items ? ' ' : ''}${list ? ']' : '}'}`);
  }

  /** @param {PropertyDescriptor | undefined} found */
  property(found) {
    if (found && 'value' in found) this.print(found.value);
    else this.put(found ? '[Getter]' : '<empty>');
  }
}

/**
 * @param {object} on
 * @param {string} key
 */
function text(on, key) {
  const found = data(on, key);
  return typeof found === 'string' ? found : '';
}

/**
 * @param {unknown} value
 * @param {number} room
 */
function print(value, room) {
  const printer = new Printer(room);
  try {
    printer.print(value);
  } catch {
    printer.cut = true; // such as a module's export that is not yet set
  }
  return printer;
}

/**
 * Copies both sides of a comparison, each in about `room` characters: as JSON where that
 * holds both exactly, and otherwise printed.
 * @param {unknown} expected
 * @param {unknown} actual
 * @param {number} room
 * @returns {{expected: unknown, actual: unknown, printed?: boolean, abbreviated?: boolean}}
 */
function copySides(expected, actual, room) {
  if (typeof expected === 'string' && typeof actual === 'string' && (expected.length > room - 2 || actual.length > room - 2)) {
    return { expected: expected.slice(0, room), actual: actual.slice(0, room), abbreviated: true };
  }
  const sides = { expected: copy(expected, { left: room }, 0), actual: copy(actual, { left: room }, 0) };
  if (sides.expected !== NOT_JSON && sides.actual !== NOT_JSON) return sides;
  const want = print(expected, room);
  const got = print(actual, room);
  return { expected: want.text, actual: got.text, printed: true, abbreviated: want.cut || got.cut || undefined };
}

module.exports = { copySides, data };
