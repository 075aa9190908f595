// Records a run of node:test, without touching its options or reporters.
//
// Each test is an async resource, which leads to the stream of events. Under --test
// each file has a process of its own, which alone knows its tests' output and
// checks: it sends its finding along with each event.
'use strict';

const { createHook, executionAsyncResource } = require('node:async_hooks');
const { readFileSync, writeFileSync } = require('node:fs');
const { dirname, join, resolve } = require('node:path');
const { asWorker, onSpawn } = require('./children.cjs');
const { Tree, isFile, title } = require('./node-test-events.cjs');
const { fromRoot } = require('./paths.cjs');
const { encode, watch } = require('./report.cjs');
const { Printed, Results } = require('./results.cjs');
const { values } = require('./settings.cjs');

const { queueMicrotask } = globalThis;

/**
 * @typedef {import('./node-test-events.cjs').Event} Event
 * @typedef {import('./node-test-events.cjs').Finding} Finding
 * @typedef {{name: string, root: Test, parent: Test | null, subtests: Test[], hookType?: string, finished?: boolean, filtered?: boolean,
 *   reportedType?: string, loc?: {file?: string, line?: number}, reporter: import('node:events'), report(): void}} Test Node's own, as far as it is read here
 * @typedef {{printed?: Printed, checks?: import('./checks.cjs').Checks}} Seen
 */

/** Follows the tests of this process. */
class Observer {
  /**
   * @param {(finding: Finding, event: Event) => void} found
   * @param {{output: boolean, checks: boolean}} wanted
   */
  constructor(found, wanted) {
    this.found = found;
    this.wanted = wanted;
    /** @type {Map<Test, {ended: boolean}>} */
    this.roots = new Map();
    /** @type {WeakMap<object, Test>} the test that each async resource works for */
    this.owners = new WeakMap();
    /** @type {WeakMap<Test, Seen>} */
    this.seen = new WeakMap();
    /** @type {Test[]} those that are not yet built, and so do not know their root */
    this.fresh = [];
    /** @type {Test | undefined} */
    this.reporting = undefined;
    /** @type {(root: Test) => void} */
    this.onRoot = () => {};
    const follows = wanted.output || wanted.checks;
    createHook({
      init: (_id, type, _trigger, resource) => {
        if (type === 'Test') {
          this.owners.set(resource, /** @type {Test} */ (resource));
          if (this.fresh.push(/** @type {Test} */ (resource)) === 1) queueMicrotask(() => this.findRoots());
        } else if (follows) {
          const owner = this.owners.get(executionAsyncResource());
          if (owner) this.owners.set(resource, owner);
        }
      },
    }).enable();
    if (wanted.checks) {
      const { Checks } = require('./checks.cjs');
      require('./assert.cjs').recordAssert(() => {
        const seen = this.current();
        return seen && (seen.checks ??= new Checks());
      });
    }
    for (const name of wanted.output ? /** @type {const} */ (['stdout', 'stderr']) : []) {
      watch(name, (chunk) => {
        const isEvent = chunk[0] === 0xff; // as V8 serializes them
        const seen = isEvent ? undefined : this.current();
        if (seen) (seen.printed ??= new Printed()).add(name, chunk);
      });
    }
  }

  current() {
    const test = this.owners.get(executionAsyncResource());
    if (!test || test.hookType || test.finished) return undefined;
    if (!this.seen.has(test)) this.seen.set(test, {});
    return this.seen.get(test);
  }

  findRoots() {
    for (const { root } of this.fresh.splice(0)) {
      // A hook is a root of its own.
      if (root?.reporter && !root.hookType && !this.roots.has(root)) this.follow(root);
    }
  }

  /** @param {Test} root */
  follow(root) {
    const state = { ended: false };
    if (this.roots.size === 0) this.noteWhoReports(Object.getPrototypeOf(root));
    this.roots.set(root, state);
    const tree = new Tree();
    root.reporter.on('test:start', (event) => tree.start(event));
    root.reporter.on('test:pass', (event) => this.found(tree.end(event, true, this.fields(event)), event));
    root.reporter.on('test:fail', (event) => this.found(tree.end(event, false, this.fields(event)), event));
    // The summary is the last thing that a run gives. A file's own is not passed on.
    root.reporter.on('test:diagnostic', ({ nesting, message }) => {
      state.ended ||= nesting === 0 && this.reporting === undefined && /^duration_ms [\d.e+-]+$/.test(message);
    });
    this.onRoot(root);
  }

  /** @param {Test} prototype */
  noteWhoReports(prototype) {
    const { report } = prototype;
    const observer = this;
    if (typeof report !== 'function') return;
    prototype.report = function noted() {
      observer.reporting = this;
      try {
        report.call(this);
      } finally {
        observer.reporting = undefined;
      }
    };
  }

  /** @param {Event} event */
  fields(event) {
    const test = this.reporting;
    if (!test || isFile(event)) return {};
    const { printed = new Printed(), checks } = this.seen.get(test) ?? {};
    this.seen.delete(test);
    const file = event.file?.startsWith('file:') ? require('node:url').fileURLToPath(event.file) : event.file;
    return { ...(this.wanted.output && printed.fields()), ...(this.wanted.checks && (checks?.fields(file) ?? { checkCount: 0 })) };
  }

  /** Says whether every run came to its end. */
  ended() {
    this.findRoots();
    return [...this.roots.values()].every(({ ended }) => ended);
  }

  /** Returns the tests that were declared and never reported. */
  unfinished() {
    /** @type {(test: Test, path: string[]) => Finding[]} */
    const visit = (test, path) => {
      const name = title(test.name);
      if (test.finished || test.filtered) return [];
      const below = (test.subtests ?? []).flatMap((child) => visit(child, [...path, name]));
      if (test.reportedType === 'suite') return below;
      const place = { name, path, file: test.loc?.file && fromRoot(test.loc.file), line: test.loc?.line };
      return [...below, { assertion: { ...place, status: 'failed', reason: 'unfinished', ...(this.wanted.output && this.seen.get(test)?.printed?.fields()) } }];
    };
    return [...this.roots.keys()].flatMap((root) => (root.subtests ?? []).flatMap((test) => visit(test, [])));
  }
}

/** Says whether the tests run in processes other than this one. */
function isolated() {
  const options = `${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`;
  return process.execArgv.includes('--test') && !/test-isolation[= ]none/.test(options);
}

/** Records the process that was asked to run tests. */
function start() {
  const results = new Results('node:test', 'node-test.json');
  // Its reporter may print TAP or JUnit, which must not count a second time.
  results.report.echoStdout();
  /** @type {Finding[]} */
  let findings = [];
  /** @param {Finding} finding */
  const add = ({ assertion, error, output }) => {
    if (assertion) results.assertions.push(assertion);
    if (error) results.errors.push(error);
    if (output) results.output.push(output);
  };
  const observer = new Observer((own, event) => {
    const finding = event.asrun ?? own;
    delete event.asrun; // before any reporter sees it
    if (isFile(event) && finding.assertion?.status === 'failed') finding.assertion.stderr = stderr.get(resolve(event.name))?.fields().stderr;
    findings.push(finding);
    add(finding);
    results.changed();
  }, { output: false, checks: values && !isolated() });

  /** @type {Map<string, Printed>} Each file's, to say why one failed. */
  const stderr = new Map();
  observer.onRoot = (root) => root.reporter.on('test:stderr', ({ file = '', message }) => {
    if (!stderr.has(resolve(file))) stderr.set(resolve(file), new Printed());
    stderr.get(resolve(file))?.add('stderr', message);
  });

  /** @type {string[]} */
  const lastWords = [];
  onSpawn((_args, env) => {
    if (env.get('NODE_TEST_CONTEXT') !== 'child-v8' || !startsFiles(observer)) return;
    lastWords.push(join(dirname(results.report.path), `.${process.pid}.${lastWords.length}`));
    asWorker(env, 'node-test-run.cjs', lastWords[lastWords.length - 1]);
  });

  results.beforeExit = () => {
    results.ended = observer.ended();
    for (const early of lastWords.flatMap(readLastWords)) {
      // Node has called the file a pass, if none of its events got out.
      const isStandIn = (/** @type {Finding} */ { pid, assertion }) => !pid && assertion?.status === 'skipped' && assertion.file === early.file;
      findings = [...findings.filter((finding) => finding.pid !== early.pid && !isStandIn(finding)), ...early.findings];
    }
    results.assertions.length = results.errors.length = results.output.length = 0;
    [...findings, ...(results.ended ? [] : observer.unfinished())].forEach(add);
  };
}

/**
 * Says whether this process runs files as --test does, and is not a test that starts a runner of its own.
 * @param {Observer} observer
 */
function startsFiles(observer) {
  observer.findRoots();
  return isolated() || [...observer.roots.keys()].every((root) => root.subtests?.every((test) => test.constructor.name === 'FileTest'));
}

/**
 * @param {string} path
 * @returns {{pid: number, file: string, findings: Finding[]}[]}
 */
function readLastWords(path) {
  try {
    return [JSON.parse(readFileSync(path, 'utf8'))];
  } catch (error) {
    if (Object(error).code === 'ENOENT') return [];
    return [{ pid: -1, file: '', findings: [{ error: 'a test file exited before its tests had ended' }] }];
  }
}

/**
 * Records the process of one test file.
 * @param {string} lastWords the file for all of its findings if it exits early, since events that are on their way are then lost
 */
function startWorker(lastWords) {
  const file = fromRoot(resolve(process.argv[1] ?? ''));
  /** @type {Finding[]} */
  const findings = [];
  const observer = new Observer((finding, event) => {
    findings.push((event.asrun = { ...finding, pid: process.pid }));
  }, { output: true, checks: values });
  let ranOut = false;
  process.once('beforeExit', () => (ranOut = true));
  process.on('exit', (code) => {
    const ended = observer.ended();
    // Node itself fails a file that declares no test and exits with another code.
    if (observer.roots.size > 0 ? ended : ranOut || code) return;
    const error = `${file} exited before node:test had ended it: remove its process.exit(), or use --test-force-exit`;
    writeFileSync(lastWords, encode({ pid: process.pid, file, findings: [...findings, ...observer.unfinished(), { error }] }));
  });
}

module.exports = { start, startWorker };
