// The hook of Mocha. It listens to the runner as a reporter would, beside the user's own.
'use strict';

const EventEmitter = require('node:events');
const { dirname } = require('node:path');
const { recordAssert, recordChai } = require('./assert.cjs');
const { Checks } = require('./checks.cjs');
const { asWorker, onSpawn } = require('./children.cjs');
const { fromRoot } = require('./paths.cjs');
const { encode, watch } = require('./report.cjs');
const { Printed, Results, describe, failedSides } = require('./results.cjs');
const { values } = require('./settings.cjs');

/**
 * @typedef {import('./results.cjs').Assertion} Assertion
 * @typedef {{title: string, type: string, file?: string, duration?: number, titlePath(): string[], parent?: {file?: string}, serialize?(): object,
 *   __mocha_id__?: string, asrun?: string}} Runnable a test or a hook; under --parallel, the copy that a worker sent
 */

const RUNS_NO_TESTS = /^(-h|--help|-V|--version|--list-(reporters|interfaces)|init)$/;
/** How Mocha's TAP, JSON and XML begin their summaries. */
const PRINTED_REPORT = /^(# tests \d+\n|\{\n {2}"stats": \{|<testsuites?[ >]|<\?xml )/;

/**
 * Calls `use` with each runner before its reporter gets it. Every version of Mocha first has its
 * statistics listen to a new runner, while its files differ from one version to the next.
 * @param {(runner: EventEmitter) => void} use
 */
function onRunner(use) {
  const { once } = EventEmitter.prototype;
  /** @type {WeakSet<object>} */
  const known = new WeakSet();
  /** @this {EventEmitter} @param {Parameters<typeof once>} args */
  function noticing(...args) {
    if (args[0] === 'start' && 'suite' in this && 'runSuite' in this && !known.has(this)) {
      known.add(this);
      use(this);
    }
    return once.apply(this, args);
  }
  EventEmitter.prototype.once = noticing;
}

/** Collects the output and checks of the test that is running in this process. */
class Observer {
  constructor() {
    /** @type {{test: Runnable, printed: Printed, checks: Checks} | undefined} */
    this.running = undefined;
    /** @type {Set<string>} */
    this.folders = new Set();
    for (const name of /** @type {const} */ (['stdout', 'stderr'])) watch(name, (chunk) => this.running?.printed.add(name, chunk));
    if (values) recordAssert(() => this.running?.checks);
  }

  /** @param {Runnable} test */
  begin(test) {
    if (values && test.file && !this.folders.has(dirname(test.file))) {
      this.folders.add(dirname(test.file));
      recordChai(test.file, () => this.running?.checks);
    }
    this.running = { test, printed: new Printed(), checks: new Checks() };
  }

  /**
   * Returns the keys for the assertion of what has ended.
   * @param {Runnable} test
   * @param {unknown} [error]
   * @returns {object}
   */
  end(test, error) {
    const { running } = this;
    const failure = error === undefined ? {} : { error: describe(error), reason: Object(error).code === 'ERR_MOCHA_TIMEOUT' ? 'timeout' : undefined, ...failedSides(error) };
    // A hook that fails before a test takes its place.
    if (running?.test !== test && !(running && test.type === 'hook')) return { ...failure, checkCount: values ? 0 : undefined };
    this.running = undefined;
    return { ...failure, ...running.printed.fields(), ...(values && running.checks.fields(test.file)) };
  }
}

/** @param {Runnable} test */
function place(test) {
  const own = test.file ?? test.parent?.file;
  const file = own && fromRoot(own);
  return { name: test.title || '(unnamed)', path: [file, ...test.titlePath().slice(0, -1)].filter(Boolean), file, durationMs: test.duration };
}

/**
 * @param {EventEmitter} runner
 * @param {Results} results
 * @param {Observer} observer
 */
function record(runner, results, observer) {
  /** @type {Map<unknown, Assertion>} */
  const ended = new Map();
  /** @type {object[]} */
  let attempts = [];
  /** @type {(test: Runnable, error?: unknown) => {error?: string, stdout?: string, stderr?: string}} */
  const seen = (test, error) => (test.asrun ? JSON.parse(test.asrun) : observer.end(test, error));
  /** @type {(status: string) => (test: Runnable, error?: unknown) => void} */
  const add = (status) => (test, error) => {
    const key = test.__mocha_id__ ?? test;
    const earlier = test.type === 'hook' ? undefined : ended.get(key);
    if (earlier?.status === 'failed' && status === 'failed') {
      earlier.moreFailures = [earlier.moreFailures ?? [], { error: describe(error) }].flat();
    } else if (earlier && status === 'failed') {
      Object.assign(earlier, { status, error: describe(error) }); // as when it calls done() twice
    } else {
      const assertion = { ...place(test), ...seen(test, error), status, attempts };
      ended.set(key, assertion);
      results.assertions.push(assertion);
      attempts = [];
    }
    results.changed();
  };
  if (!Reflect.get(runner, 'isParallelMode')?.call(runner)) runner.on('test', (test) => observer.begin(test));
  runner.on('pass', add('passed')).on('fail', add('failed')).on('pending', add('skipped'));
  runner.on('retry', (test, thrown) => {
    const { error, stdout, stderr } = seen(test, thrown);
    attempts.push({ status: 'failed', error, stdout, stderr, durationMs: test.duration });
  });

  // A report that the reporter prints is read from stdout, under its own names.
  let summing = false;
  let printsReport = false;
  watch('stdout', (chunk) => {
    printsReport ||= summing && PRINTED_REPORT.test(String(chunk));
  });
  runner.on('end', () => (summing = results.ended = true));
  runner.on('start', () => runner.on('end', () => (summing = false)));
  results.beforeExit = () => {
    if (printsReport) results.discard();
    const test = results.ended ? undefined : observer.running?.test;
    if (test) results.assertions.push({ ...place(test), ...observer.end(test), status: 'failed', reason: 'unfinished' });
  };
}

function start() {
  if (process.argv.slice(2).some((word) => RUNS_NO_TESTS.test(word))) return;
  const { ASRUN_REPORTS = '' } = process.env;
  const results = new Results('Mocha', 'mocha.json');
  const observer = new Observer();
  /** @type {EventEmitter | undefined} */
  let first;
  onRunner((runner) => {
    // Any later one is a test's.
    if (!first) record((first = runner), results, observer);
  });
  onSpawn((args, env) => {
    if (!first && args.some((word) => /[\\/]mocha[\\/](lib[\\/]cli[\\/]cli(\.c?js)?|bin[\\/]_mocha)$/.test(word))) {
      // Mocha starts itself again with options for Node.
      env.set('ASRUN_REPORTS', ASRUN_REPORTS);
      results.discard();
    } else if (!observer.running && args.some((word) => /[\\/]mocha[\\/]lib[\\/]nodejs[\\/]worker\.c?js$/.test(word))) {
      asWorker(env, 'mocha.cjs', '');
    }
  });
}

/** Makes a worker of --parallel send what it has seen along with each test. */
function startWorker() {
  const observer = new Observer();
  let busy = false;
  onRunner((runner) => {
    if (busy) return;
    busy = true;
    runner.on('end', () => (busy = false));
    runner.on('test', (test) => observer.begin(test));
    for (const event of ['pass', 'fail', 'pending', 'retry']) {
      runner.on(event, (/** @type {Runnable} */ test, error) => {
        const { serialize } = test;
        const asrun = encode(observer.end(test, error));
        if (serialize) test.serialize = () => ({ ...serialize.call(test), asrun });
      });
    }
  });
}

module.exports = { start, startWorker };
