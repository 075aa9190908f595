// The hook of AVA, which has no way to add a reporter: it listens to the status of the run.
'use strict';

const { existsSync } = require('node:fs');
const { pathToFileURL } = require('node:url');
const { stripVTControlCharacters } = require('node:util');
const { fromRoot } = require('./paths.cjs');
const { watch } = require('./report.cjs');
const { Results, describe } = require('./results.cjs');

/**
 * @typedef {{message?: string, formattedError?: string, formattedDetails?: Detail[], values?: Detail[], source?: {line?: number}}} Failure
 * @typedef {{label: string, formatted: string}} Detail
 * @typedef {{type: string, testFile?: string, title: string, skip?: boolean, todo?: boolean, knownFailing?: boolean, duration?: number,
 *   logs?: string[], err?: Failure}} Event
 */

const RUNS_NO_TESTS = /^(--help|--version|reset-cache)$/;
/** @type {Record<string, string>} */
const PROBLEMS = {
  'uncaught-exception': 'an exception was not caught',
  'unhandled-rejection': 'a rejection was not handled',
  'internal-error': 'AVA failed',
  'shared-worker-error': 'a shared worker failed',
  'worker-failed': 'its worker failed',
  'process-exit': 'it called process.exit()',
  timeout: 'AVA timed out',
};

/** @param {Failure} error */
function explain(error) {
  const details = (error.formattedDetails ?? error.values ?? []).map(({ label, formatted }) => `${label}\n${formatted}`);
  return stripVTControlCharacters([...details, error.formattedError ?? describe(error)].join('\n').trim());
}

/**
 * Returns the listener for the run's events.
 * @param {Results} results
 */
function recorder(results) {
  /** @type {Map<string, import('./results.cjs').Assertion>} */
  const selected = new Map();
  return (/** @type {Event} */ { type, testFile, title, skip, todo, knownFailing, duration, logs, err }) => {
    const file = testFile && fromRoot(testFile);
    const key = `${file}\0${title}`;
    const place = { name: title || '(unnamed)', path: file ? [file] : [], file };
    const ending = { reason: undefined, durationMs: duration, stdout: logs?.length ? `${stripVTControlCharacters(logs.join('\n'))}\n` : undefined };
    const failure = err && { ...ending, status: 'failed', error: explain(err), line: err.source?.line };
    if (type === 'selected-test') {
      const test = { ...place, ...(skip || todo ? { status: 'skipped', skipReason: todo ? 'todo' : undefined } : { status: 'failed', reason: 'unfinished' }) };
      selected.set(key, test);
      results.assertions.push(test);
    } else if (type === 'test-passed') {
      Object.assign(selected.get(key) ?? {}, ending, knownFailing ? { status: 'skipped', skipReason: 'known failure' } : { status: 'passed' });
    } else if (type === 'test-failed') {
      Object.assign(selected.get(key) ?? {}, failure);
    } else if (type === 'hook-failed') {
      results.assertions.push({ ...place, status: 'failed', ...failure });
    } else if (type in PROBLEMS) {
      results.errors.push([file, PROBLEMS[type], err && explain(err)].filter(Boolean).join(': '));
    }
    results.changed();
  };
}

/** @param {string} script */
function start(script) {
  const status = script.replace(/(entrypoints\/)?cli\.m?js$/, 'lib/run-status.js');
  if (process.argv.slice(2).some((word) => RUNS_NO_TESTS.test(word)) || !existsSync(status)) return;
  const results = new Results('AVA', 'ava.json');
  // Its TAP is read from stdout, under its own names.
  /** @type {boolean | undefined} */
  let printsTAP;
  watch('stdout', (chunk) => {
    printsTAP ??= String(chunk).startsWith('TAP version ');
  });
  results.beforeExit = () => {
    if (printsTAP && results.ended) results.discard();
    else if (printsTAP) results.assertions.length = 0;
    // Files run side by side, in no fixed order.
    results.assertions.sort((a, b) => Number(String(a.file) > String(b.file)) - Number(String(a.file) < String(b.file)));
  };
  import(pathToFileURL(status).href).then(({ default: { prototype } }) => {
    const { emitStateChange, suggestExitCode } = prototype;
    if (!emitStateChange || !suggestExitCode) throw new Error('its version is not known');
    const record = recorder(results);
    prototype.emitStateChange = function (/** @type {Event} */ event) {
      record(event);
      return emitStateChange.call(this, event);
    };
    prototype.suggestExitCode = function (/** @type {unknown[]} */ ...args) {
      results.ended = true;
      return suggestExitCode.apply(this, args);
    };
  }).catch((error) => {
    results.discard();
    process.stderr.write(`asrun could not ask AVA for a report: ${error}\n`);
  });
}

module.exports = { start };
