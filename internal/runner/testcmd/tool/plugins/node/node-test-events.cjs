// Turns the events of node:test into assertions, under the names that its TAP gives them.
'use strict';

const { existsSync } = require('node:fs');
const { resolve } = require('node:path');
const { fromRoot } = require('./paths.cjs');
const { describe, failedSides } = require('./results.cjs');

/**
 * @typedef {import('./results.cjs').Assertion} Assertion
 * @typedef {{failureType?: string, cause?: unknown, message?: string, exitCode?: number | null, signal?: string | null}} Failure
 * @typedef {{name: string, nesting: number, file?: string, line?: number, column?: number, skip?: string | boolean, todo?: string | boolean,
 *   details?: {duration_ms?: number, type?: string, error?: Failure}, asrun?: Finding}} Event
 * @typedef {{assertion?: Assertion, error?: string, output?: object, pid?: number}} Finding what one event adds to the report
 */

/** @type {Record<string, string>} */
const REASONS = { testTimeoutFailure: 'timeout', cancelledByParent: 'unfinished', testAborted: 'unfinished' };
/** @type {Record<string, string>} */
const ESCAPES = { '\b': '\\b', '\f': '\\f', '\t': '\\t', '\n': '\\n', '\r': '\\r', '\v': '\\v' };

/** @param {string} name */
function title(name) {
  const escaped = String(name).replace(/[\b\f\t\n\r\v]/g, (found) => ESCAPES[found]);
  return fromRoot(require('node:util').stripVTControlCharacters(escaped).trim()) || '(unnamed)';
}

/** @param {Failure | undefined} error */
function failure(error) {
  const thrown = error?.cause ?? error;
  const how = error?.signal ? `: it was killed by ${error.signal}` : error?.exitCode ? `: it exited with ${error.exitCode}` : '';
  return { status: 'failed', reason: REASONS[error?.failureType ?? ''], error: describe(thrown) + how, ...failedSides(thrown) };
}

/**
 * Says whether an event stands for a whole file, which Node reports where that failed or reported no test.
 * @param {Event} event
 */
function isFile({ name, nesting, file, line, column }) {
  if (file === undefined) return nesting === 0 && existsSync(name); // Node 22 without isolation
  return nesting === 0 && line === 1 && column === 1 && file === resolve(name);
}

/** Follows the events of one run, in which a test starts, its subtests come, and it ends. */
class Tree {
  constructor() {
    /** @type {{name: string, hasChildren: boolean, hasFailure: boolean}[]} */
    this.open = [];
  }

  /** @param {Event} event */
  start({ name, nesting }) {
    this.open.length = nesting;
    this.open.push({ name: title(name), hasChildren: false, hasFailure: false });
  }

  /**
   * @param {Event} event
   * @param {boolean} passed
   * @param {{stdout?: string, stderr?: string}} [seen] more keys for the assertion
   * @returns {Finding}
   */
  end(event, passed, seen = {}) {
    const { nesting, details = {} } = event;
    const name = title(event.name);
    const [own] = this.open.splice(nesting);
    const path = Array.from(this.open, (parent) => parent?.name ?? '(unnamed)');
    const excuse = event.skip ?? event.todo;
    const excused = excuse !== undefined && excuse !== false;
    for (const parent of this.open.filter(Boolean)) {
      parent.hasChildren = true;
      parent.hasFailure ||= !passed && !excused;
    }
    // As in Node's own counts, a test with subtests is a test too, and a suite is none.
    if (details.type === 'suite' && own?.name === name && own.hasChildren) {
      const output = seen.stdout || seen.stderr ? { path: [...path, name], stdout: seen.stdout, stderr: seen.stderr } : undefined;
      if (passed || excused || (own.hasFailure && details.error?.failureType === 'subtestsFailed')) return { output };
      const { error } = failure(details.error);
      if (own.hasFailure) return { output: { ...output, path: [...path, name], stderr: `${seen.stderr ?? ''}${error}` } };
      return { output, error: `${[...path, name].join(' › ')}: it failed, though none of its tests did: ${error.split('\n', 1)[0]}` };
    }
    const test = { name, path, file: event.file && fromRoot(event.file), line: event.line, durationMs: details.duration_ms, ...seen };
    if (excused) return { assertion: { ...test, status: 'skipped', skipReason: typeof excuse === 'string' ? excuse : event.skip ? undefined : 'todo' } };
    if (!passed) return { assertion: { ...test, ...failure(details.error) } };
    if (details.type === 'suite') return {}; // an empty one has checked nothing
    return { assertion: isFile(event) ? { ...test, status: 'skipped', skipReason: 'the file ran no test of node:test' } : { ...test, status: 'passed' } };
  }
}

module.exports = { Tree, isFile, title };
