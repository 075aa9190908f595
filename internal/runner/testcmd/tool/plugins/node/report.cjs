// Names and writes the report of one invocation of a runner, by the rules of package shim.
'use strict';

// Taken now, since a test may put mocks in their place.
const { openSync, renameSync, unlinkSync, writeFileSync, writeSync } = require('node:fs');
const { delimiter, join } = require('node:path');
const { stringify } = JSON;
const { now } = Date;

/** The folder that has asrun's stand-in for node. */
const SHIMS = join(__dirname, '..', 'shims');

/**
 * Returns JSON in which half a surrogate pair, which readers refuse, is U+FFFD.
 * @param {unknown} value
 */
function encode(value) {
  return stringify(value).replace(/\\\\|\\ud[89a-f][0-9a-f]{2}/g, (found) => (found.length === 2 ? found : '\ufffd'));
}

/**
 * Shows `see` all that is written to a stream of the process.
 * @param {'stdout' | 'stderr'} name
 * @param {(chunk: string | Uint8Array) => void} see
 */
function watch(name, see) {
  const stream = process[name];
  const original = stream.write;
  /** @this {unknown} @param {unknown[]} args */
  function write(...args) {
    if (typeof args[0] === 'string' || args[0] instanceof Uint8Array) see(args[0]);
    return Reflect.apply(original, this, args);
  }
  Object.defineProperty(stream, 'write', { value: write, writable: true, configurable: true });
}

class Report {
  /**
   * Makes the file, empty, which stands for a runner that did not finish, and
   * takes the folder's name and asrun's stand-ins out of the environment that tests will have.
   * @param {string} name such as "jest.json"
   */
  constructor(name) {
    const folder = process.env.ASRUN_REPORTS ?? '';
    this.started = now();
    this.startedAt = new Date(this.started).toISOString();
    this.path = join(folder, `${this.started}-${process.pid}-${name}`);
    this.part = join(folder, `.part${process.pid}`); // with no hyphen, it is no report
    writeFileSync(this.path, '');
    delete process.env.ASRUN_REPORTS;
    if (process.env.PATH) process.env.PATH = process.env.PATH.split(delimiter).filter((dir) => dir !== SHIMS).join(delimiter);
  }

  /** Removes the file, where the runner gives its report in another way or runs no tests. */
  discard() {
    unlinkSync(this.path);
  }

  /**
   * Replaces the content in one step.
   * @param {string} text
   */
  write(text) {
    writeFileSync(this.part, text);
    renameSync(this.part, this.path);
  }

  /**
   * Removes the file of a runner that has printed its report, and keeps its exit code, which a wrapper could hide.
   * @param {number} code
   */
  leaveToStdout(code) {
    writeFileSync(`${this.path}.exit`, String(code));
    this.discard();
  }

  /** From now on keeps what this process prints from being read as a second report. */
  echoStdout() {
    const echo = openSync(`${this.path}.echo`, 'w');
    let endsLine = true;
    process.on('exit', () => endsLine || process.stdout.write('\n')); // lines are compared whole
    watch('stdout', (chunk) => {
      if (chunk.length) endsLine = chunk.at(-1) === '\n' || chunk.at(-1) === 10;
      try {
        writeSync(echo, typeof chunk === 'string' ? Buffer.from(chunk) : chunk);
      } catch {
        // The disk is full, so the report will say that it is unfinished.
      }
    });
  }

  /**
   * Writes harness JSON. Until the last test has ended, `errors` must say so.
   * @param {{assertions: object[], output?: object[], errors?: string[]}} content
   */
  writeHarness(content) {
    const environment = { runtime: `node ${process.version}` };
    this.write(encode({ asrunHarness: 1, startedAt: this.startedAt, durationMs: now() - this.started, environment, ...content }));
  }
}

module.exports = { Report, SHIMS, encode, watch };
