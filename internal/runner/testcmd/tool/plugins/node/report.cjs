// Names and writes the report of one invocation of a runner, by the rules of package shim.
'use strict';

// Taken now, since a test may put mocks in their place.
const { renameSync, unlinkSync, writeFileSync } = require('node:fs');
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
   * Writes harness JSON. Until the last test has ended, `errors` must say so.
   * @param {{assertions: object[], output?: object[], errors?: string[]}} content
   */
  writeHarness(content) {
    const environment = { runtime: `node ${process.version}` };
    this.write(encode({ asrunHarness: 1, startedAt: this.startedAt, durationMs: now() - this.started, environment, ...content }));
  }
}

module.exports = { Report, SHIMS, encode };
