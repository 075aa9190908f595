// Holds what a runner has found so far, and keeps its report up to date.
'use strict';

const { Report } = require('./report.cjs');
const { copySides } = require('./values.cjs');

// Taken now, since a test may put mocks in their place.
const { setTimeout } = require('node:timers');
const { now } = Date;

const FAILURE_ROOM = 1 << 20;
const EQUALITIES = ['==', 'strictEqual', 'deepEqual', 'deepStrictEqual'];

/**
 * @typedef {{name: string, status?: string, [key: string]: unknown}} Assertion as in harness JSON
 * @typedef {{stdout: string, stderr: string}} Streams
 */

class Results {
  /**
   * Starts the report. It is unfinished until the process exits with `ended` set.
   * @param {string} runner its name in messages
   * @param {string} name the report's
   */
  constructor(runner, name) {
    this.report = new Report(name);
    this.unfinished = `${runner} ended before it had run every test`;
    /** @type {Assertion[]} */
    this.assertions = [];
    /** @type {object[]} */
    this.output = [];
    /** @type {string[]} */
    this.errors = [];
    this.ended = false;
    this.discarded = false;
    this.waiting = false;
    this.pause = 250;
    /** Adds what is only known at the end. */
    this.beforeExit = () => {};
    process.on('exit', (code) => {
      this.beforeExit();
      const explained = this.errors.length > 0 || this.assertions.some(({ status }) => status === 'failed');
      // A wrapper may swallow the code.
      if (code && this.ended && !explained) this.errors.push(`${runner} exited with ${code}, though no test failed`);
      this.write(this.ended);
    });
  }

  /** Saves what has finished now and then, in case the runner is killed. */
  changed() {
    if (this.waiting) return;
    this.waiting = true;
    setTimeout(() => {
      const began = now();
      this.write(false);
      this.pause = Math.max(1000, 100 * (now() - began));
      this.waiting = false;
    }, this.pause).unref();
  }

  /** @param {boolean} whole */
  write(whole) {
    if (this.discarded) return;
    try {
      this.report.writeHarness({ assertions: this.assertions, output: this.output, errors: whole ? this.errors : [...this.errors, this.unfinished] });
    } catch {
      // The file still says that it is unfinished, and no test must fail for it.
    }
  }

  /** As {@link Report.discard}. */
  discard() {
    if (!this.discarded) this.report.discard();
    this.discarded = true;
  }
}

/**
 * Returns the message and stack of whatever was thrown.
 * @param {unknown} thrown
 */
function describe(thrown) {
  try {
    const { message, stack } = Object(thrown);
    if (typeof stack !== 'string') return typeof message === 'string' ? message : String(thrown);
    const whole = typeof message !== 'string' || stack.includes(message) ? stack : `${message}\n${stack}`;
    return whole.split('\n').filter((line) => !/^\s+at (.* \()?node:/.test(line) && !line.includes(__dirname)).join('\n');
  } catch {
    return 'a value that cannot be printed was thrown';
  }
}

/**
 * Returns an assertion's keys for the sides of an equality of node:assert or Chai that failed.
 * @param {unknown} thrown
 */
function failedSides(thrown) {
  try {
    const error = Object(thrown);
    // Chai gives sides to other comparisons too, such as "above" and "members".
    const isEquality = EQUALITIES.includes(error.operator) && (error.code === 'ERR_ASSERTION' || / to (deeply )?equal /.test(error.message));
    if (!isEquality || (error.operator === '==' && error.expected === true)) return {}; // the second is assert.ok
    const { expected, actual, printed, abbreviated } = copySides(error.expected, error.actual, FAILURE_ROOM);
    if (JSON.stringify(expected) === JSON.stringify(actual)) return {};
    return { expected, actual, abbreviated, valuesFrom: printed || abbreviated ? 'report' : undefined };
  } catch {
    return {};
  }
}

/** What one test has printed. */
class Printed {
  constructor() {
    /** @type {Record<keyof Streams, {chunks: Buffer[], size: number}>} */
    this.streams = { stdout: { chunks: [], size: 0 }, stderr: { chunks: [], size: 0 } };
  }

  /**
   * @param {keyof Streams} name
   * @param {string | Uint8Array} chunk
   */
  add(name, chunk) {
    const stream = this.streams[name];
    if (stream.size < Printed.MOST) stream.chunks.push(Buffer.from(chunk));
    stream.size += Buffer.byteLength(chunk);
  }

  /** Returns the keys for the test's assertion. */
  fields() {
    /** @type {Partial<Streams> & {altered?: Record<string, object>}} */
    const fields = {};
    for (const name of /** @type {const} */ (['stdout', 'stderr'])) {
      const { chunks, size } = this.streams[name];
      const kept = Buffer.concat(chunks);
      fields[name] = kept.toString();
      if (size > kept.length) fields.altered = { ...fields.altered, [name]: { cutFrom: size } };
    }
    return fields;
  }

  static MOST = 4 << 20;
}

module.exports = { Printed, Results, describe, failedSides };
