// Records the equality checks of a test, as harness JSON has them.
'use strict';

const { fileURLToPath } = require('node:url');
const { fromRoot } = require('./paths.cjs');
const { copySides } = require('./values.cjs');

const KEPT = 20;
// asrun keeps less, and needs the rest to find a secret at its cut.
const ROOM = 4096;
const FRAME = /^\s+at (?:async )?(?:.*? \()?((?:file:|\/|[A-Za-z]:\\).*):(\d+):\d+\)?$/;

/**
 * @typedef {{file?: string, line?: number}} Place
 * @typedef {Place & ReturnType<typeof copySides> & {passed: boolean}} Check
 */

/**
 * Returns the place of the nearest call in the project's own code, as a stack shows it, so through source maps.
 * @param {Function | Error} above the function whose caller is the first to look at, or an error that was made at the call
 * @returns {Place}
 */
function caller(above) {
  const limit = Error.stackTraceLimit;
  try {
    // Each frame costs, and the first is nearly always the one.
    for (const frames of [1, 12]) {
      const holder = typeof above === 'function' ? { stack: '' } : above;
      Error.stackTraceLimit = frames;
      if (typeof above === 'function') Error.captureStackTrace(holder, above);
      for (const frame of String(holder.stack).split('\n')) {
        const [, file, line] = FRAME.exec(frame) ?? [];
        if (!file || /[\\/]node_modules[\\/]/.test(file) || file.startsWith(__dirname)) continue;
        return { file: file.startsWith('file:') ? fileURLToPath(file) : file, line: Number(line) };
      }
    }
  } catch {
    // The test has frozen Error, or has its own form of stacks.
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit);
  }
  return {};
}

/** The checks of one test. */
class Checks {
  constructor() {
    this.count = 0;
    /** @type {Check[]} */
    this.kept = [];
  }

  /**
   * Counts a check, and copies it if it is among the first. It never throws.
   * @param {unknown} expected
   * @param {unknown} actual
   * @param {boolean} passed
   * @param {Function | Error} above as for {@link caller}
   */
  add(expected, actual, passed, above) {
    if (++this.count > KEPT) return;
    try {
      this.kept.push({ ...caller(above), ...copySides(expected, actual, ROOM), passed });
    } catch {
      this.kept.push({ expected: undefined, actual: undefined, passed });
    }
  }

  /**
   * Returns the keys for the test's assertion.
   * @param {string} [testFile] the absolute path of the test's own file, which a check need not name
   */
  fields(testFile) {
    return { checkCount: this.count, checks: this.kept.map((check) => ({ ...check, file: check.file === testFile ? undefined : check.file && fromRoot(check.file) })) };
  }
}

module.exports = { Checks, caller };
