// Calls one function once and appends what became of it to result.jsonl, beside
// this file. It knows no expected value and compares nothing. It starts once for
// every assertion, so it loads nothing that Node has not loaded already.
'use strict';
const { readFileSync, appendFileSync } = require('fs');
const { resolve } = require('path');

// Taken before the code under test can replace them.
const { stringify } = JSON;
const later = setTimeout;
const exit = process.exit.bind(process);

/** @param {string} line one JSON object */
const report = (line) => appendFileSync(`${__dirname}/result.jsonl`, `${line}\n`);

/** A value that JSON would change. */
class NoJSON extends Error {}

/**
 * Encodes a value exactly, where JSON.stringify would drop or replace parts.
 * @param {unknown} value
 * @param {string} at its place in the returned value
 * @param {object[]} parents
 * @returns {string}
 */
function encode(value, at, parents) {
  /** @param {string} what */
  const refuse = (what) => new NoJSON(at ? `${what} at ${at}` : what);
  if (typeof value === 'bigint') return `${value}`;
  if (typeof value === 'number' && !Number.isFinite(value)) throw refuse(`${value}`);
  if (value === undefined) throw refuse('undefined');
  if (typeof value === 'function' || typeof value === 'symbol') throw refuse(`a ${typeof value}`);
  if (typeof value !== 'object' || value === null) return stringify(value);
  if (parents.includes(value)) throw refuse('a cycle');
  if (parents.length >= 150) throw new NoJSON('a value nested more than 150 deep');

  const inside = [...parents, value];
  const keys = Object.keys(value);
  if (Object.getOwnPropertySymbols(value).some((key) => Object.prototype.propertyIsEnumerable.call(value, key))) {
    throw refuse('an object with a symbol for a key');
  }
  if (Array.isArray(value)) {
    const items = Array.from(value, (item, i) => encode(item, `${at}[${i}]`, inside));
    if (keys.length > items.length) throw refuse(`an array with the property ${keys[items.length]}`);
    return `[${items.join(',')}]`;
  }
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  const kind = Object.getPrototypeOf(value)?.constructor?.name ?? 'Object';
  // An instance with no public field keeps its state where JSON cannot see it.
  if (tag !== 'Object' || (kind !== 'Object' && keys.length === 0)) {
    throw refuse(`an instance of ${kind === 'Object' ? tag : kind || tag}`);
  }
  const members = keys.map((key) => `${stringify(key)}:${encode(Reflect.get(value, key), `${at}.${key}`, inside)}`);
  return `{${members.join(',')}}`;
}

/**
 * Parses JSON, with a BigInt for each whole number that a double cannot count to.
 * @param {string} text
 * @returns {unknown[]}
 */
function parseArgs(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const mark = '\0bigint';
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\deE]+/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? stringify({ [mark]: token }) : token);
  return JSON.parse(marked, (_, value) => (value?.[mark] ? BigInt(value[mark]) : value));
}

/**
 * @param {string} event
 * @param {unknown} error whatever was thrown
 */
function reportError(event, error) {
  const { inspect, types } = require('util');
  const isError = types.isNativeError(error) || error instanceof Error;
  const full = typeof error === 'string' ? error : inspect(error);
  const text = isError ? `${error.name === 'Error' ? error.constructor.name || 'Error' : error.name}: ${error.message}` : full;
  const ours = (/** @type {string} */ line) => /^\s+at /.test(line) && (line.includes(__filename) || line.includes('node:internal/'));
  // inspect opens an error's own properties at the end of the last frame.
  const lines = full.split('\n').flatMap((line) => (!ours(line) ? [line] : line.endsWith(' {') ? ['{'] : []));
  report(stringify({ event, text, stack: lines.join('\n') }));
}

/**
 * @param {string} file
 * @param {string} name
 * @returns {Promise<(...args: unknown[]) => unknown>}
 */
async function load(file, name) {
  const asModule = () => import(require('url').pathToFileURL(resolve(file)).href);
  let exports;
  try {
    exports = file.endsWith('.mjs') ? await asModule() : require(resolve(file));
  } catch (error) {
    if (!['ERR_REQUIRE_ESM', 'ERR_REQUIRE_ASYNC_MODULE'].includes(Object(error).code)) throw error;
    exports = await asModule();
  }
  if (name === 'default' && typeof exports === 'function') return exports;
  for (const owner of [exports, exports?.default]) {
    if (typeof owner?.[name] === 'function') return owner[name].bind(owner);
  }
  const others = Object.keys(exports ?? {}).filter((key) => typeof exports[key] === 'function');
  const hint = others.length > 0 ? `: set the fixture's export to one of ${others.join(', ')}` : '';
  throw `${file} exports no function as "${name}"${hint}`;
}

/**
 * Ends the process once its output is out, though timers or sockets remain.
 * @param {number} graceMs how long they have to crash it first
 */
function leave(graceMs) {
  const flushed = () => process.stdout.writableLength + process.stderr.writableLength === 0;
  later(() => (flushed() ? exit() : leave(graceMs)), graceMs).unref();
}

/**
 * @param {{file: string, export: string, args: string}} call
 * @returns {Promise<boolean>} whether the function returned
 */
async function attempt(call) {
  const args = parseArgs(call.args);
  let event = 'not-loaded';
  let value;
  try {
    const target = await load(call.file, call.export);
    report('{"event":"loaded"}');
    event = 'threw';
    value = await target(...args);
  } catch (error) {
    reportError(event, error);
    return false;
  }
  try {
    report(`{"event":"returned","value":${encode(value, '', [])}}`);
  } catch (error) {
    report(stringify({ event: 'no-json', text: error instanceof NoJSON ? error.message : `a value that cannot be read (${error})` }));
  }
  return true;
}

const call = JSON.parse(readFileSync(`${__dirname}/call.json`, 'utf8'));
const stalled = () => report('{"event":"stalled"}');
process.once('beforeExit', stalled);
process.on('uncaughtExceptionMonitor', (error) => {
  if (process.listenerCount('uncaughtException') === 0) reportError('crashed', error);
});
attempt(call).then((returned) => {
  process.off('beforeExit', stalled);
  if (!returned) process.exitCode = 1;
  leave(call.graceMs);
});
