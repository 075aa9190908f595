// Watches the tests that jest-circus runs in this process, from outside their realm:
// their lines, console output, the values of a failure, and their checks.
// It is also the script of Jest's workers, in front of Jest's own.
'use strict';

const { createRequire } = require('node:module');
const { recordAssert } = require('./assert.cjs');
const { Checks } = require('./checks.cjs');
const { SIDES } = require('./matchers.cjs');
const { encode } = require('./report.cjs');
const { values } = require('./settings.cjs');
const { copySides } = require('./values.cjs');

/**
 * The parts of Jest's objects that are read here.
 * @typedef {{title: string, ancestorTitles: string[], status: string, duration?: number, failureMessages: string[], retryReasons?: string[],
 *   invocations?: number, location?: object | null}} TestResult
 * @typedef {{testFilePath: string, testResults: TestResult[], testExecError?: {message: string}, failureMessage?: string, numFailingTests: number,
 *   perfStats?: {end: number}, asrun?: string}} FileResult
 * @typedef {{name: string, parent?: Block, children?: Block[], concurrent?: boolean, fn?: Function, errors?: unknown[]}} Block a test or a describe
 * @typedef {{name: string, test?: Block, error?: any}} Event
 * @typedef {{global: any, handleTestEvent?: Function}} Environment
 * @typedef {{stdout: string, stderr: string}} Streams
 * @typedef {Streams & {checks: Checks, sides?: object}} Seen
 */

const MATCHERS = Symbol.for('$$jest-matchers-object');
const ROOM_FOR_FAILURE = 1 << 20;

/**
 * Puts something else in place of one of a module's exports, and returns them all.
 * @param {string} path
 * @param {string} name
 * @param {(old: any) => unknown} replace
 */
function amend(path, name, replace) {
  const old = require(path);
  if (!old[name]) return old;
  const amended = Object.defineProperties({}, { ...Object.getOwnPropertyDescriptors(old), [name]: { value: replace(old[name]), enumerable: true } });
  return (/** @type {NodeJS.Module} */ (require.cache[path]).exports = amended);
}

/** @type {TestFile | undefined} A process runs one at a time. */
let running;

class TestFile {
  /**
   * @param {Environment} environment
   * @param {boolean} silent
   */
  constructor(environment, silent) {
    this.global = environment.global;
    this.silent = silent;
    /** @type {Streams} */
    this.output = { stdout: '', stderr: '' };
    /** @type {Map<Block, Seen>} */
    this.seen = new Map();
    /** @type {Set<Block>} */
    this.started = new Set();
    /** @type {Block[]} */
    this.tests = [];
    this.concurrent = false;
    const { handleTestEvent } = environment;
    environment.handleTestEvent = (/** @type {Event} */ event, /** @type {{rootDescribeBlock: Block}} */ state) => {
      this.handle(event, state.rootDescribeBlock);
      return handleTestEvent?.call(environment, event, state);
    };
  }

  /**
   * @param {Event} event
   * @param {Block} root
   */
  handle({ name, test, error }, root) {
    if (name === 'run_start' || name === 'run_finish') this.tests = testsOf(root);
    if (name === 'run_start') this.concurrent = this.tests.some(({ concurrent, fn }) => concurrent || String(fn) === '() => promise');
    // Again for each test, since loading the package `expect` puts new matchers in place.
    if (values && (name === 'run_start' || name === 'test_start')) watchMatchers(this.global[MATCHERS]?.matchers ?? {});
    if (!test) return;
    if (name === 'test_start') this.started.add(test);
    else if (name === 'test_done' || name === 'test_skip' || name === 'test_todo') this.started.delete(test);
    else if (name === 'test_retry') this.seen.delete(test);
    else if (name === 'test_fn_failure' && test.errors?.length === 1) this.of(test).sides = sidesOf(error);
  }

  /** @param {Block} test */
  of(test) {
    const seen = this.seen.get(test) ?? { stdout: '', stderr: '', checks: new Checks() };
    this.seen.set(test, seen);
    return seen;
  }

  /** Returns the record of the test whose code is running, if that is known. */
  current() {
    const state = this.global[MATCHERS]?.state;
    let test = state?.currentTestIdentity?.();
    if (!test) {
      const name = state?.currentConcurrentTestName?.();
      test = name === undefined ? undefined : this.tests.find((one) => one.concurrent && fullName(one) === name);
    }
    if (!test && this.started.size === 1) [test] = this.started;
    return test && this.of(test);
  }

  /**
   * @param {FileResult} result
   * @param {boolean} keepLocations
   */
  finish(result, keepLocations) {
    // Before 29.6, Jest cannot say which of its concurrent tests is running.
    const mixed = this.concurrent && !this.global[MATCHERS]?.state?.currentConcurrentTestName;
    const known = !mixed && result.testResults.length === this.tests.length && result.testResults.every(({ title }, i) => title === this.tests[i].name);
    const tests = result.testResults.map((test, i) => {
      const { location, status } = test;
      if (!keepLocations) test.location = null;
      if (!known || (status !== 'passed' && status !== 'failed')) return { location };
      const { stdout, stderr, checks, sides } = this.of(this.tests[i]);
      return { location, asrun: { ...(!this.silent && { stdout, stderr }), ...(values && checks.fields(result.testFilePath)), ...sides } };
    });
    result.asrun = encode({ tests, output: this.output });
    return result;
  }
}

/** @type {(block: Block) => Block[]} */
const testsOf = (block) => block.children?.flatMap(testsOf) ?? [block];

/** @type {(block: Block) => string} */
const fullName = ({ name, parent }) => (parent?.parent ? `${fullName(parent)} ${name}` : name);

/**
 * Returns the true values of a failed equality, if JSON holds them. Otherwise its message has them printed.
 * @param {any} error
 */
function sidesOf(error) {
  try {
    const { matcherResult: result, code, operator } = error;
    const isEquality = result ? /^to(Be|Equal|StrictEqual)$/.test(result.name) && !result.pass : code === 'ERR_ASSERTION' && /^(strict|deepStrict)Equal$/.test(operator);
    const sides = isEquality ? copySides((result ?? error).expected, (result ?? error).actual, ROOM_FOR_FAILURE) : undefined;
    return sides?.printed || sides?.abbreviated ? undefined : sides;
  } catch {
    return undefined; // anything can be thrown
  }
}

const watchedMatchers = new WeakSet();

/** @param {Record<string, Function>} matchers */
function watchMatchers(matchers) {
  for (const [name, sides] of Object.entries(SIDES)) {
    const matcher = matchers[name];
    // Jest marks its own with a symbol that is true. One of the project's may rely on the depth of its stack.
    if (!matcher || watchedMatchers.has(matcher) || !Object.getOwnPropertySymbols(matcher).some((mark) => Reflect.get(matcher, mark) === true)) continue;
    /** @this {{isNot?: boolean, promise?: string, error?: Error}} */
    const watched = function (/** @type {unknown} */ subject, /** @type {unknown[]} */ ...args) {
      const result = matcher.call(this, subject, ...args);
      const seen = this?.isNot ? undefined : running?.current();
      const pair = seen && sides(subject, args, result.pass);
      // Reading the stack of an error that Jest is yet to throw would fix it without its message.
      if (pair) seen.checks.add(...pair, result.pass, (result.pass && this?.promise && this.error) || watched);
      return result;
    };
    for (const mark of Object.getOwnPropertySymbols(matcher)) Reflect.set(watched, mark, Reflect.get(matcher, mark));
    watchedMatchers.add((matchers[name] = watched));
  }
}

/**
 * Leaves out a package's calls of node:assert. Babel makes some while it compiles for a test, and none once that is cached.
 * @type {Checks['add']}
 */
function addAssert(expected, actual, passed, above) {
  const seen = running?.current();
  if (!seen) return;
  const holder = { stack: '' };
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 1;
  Error.captureStackTrace(holder, /** @type {Function} */ (above));
  Error.stackTraceLimit = stackTraceLimit;
  if (!/[\\/]node_modules[\\/]/.test(holder.stack)) seen.checks.add(expected, actual, passed, above);
}

/** @param {string} runner a file of jest-runner */
function watchConsole(runner) {
  const { BufferedConsole } = createRequire(runner)('@jest/console');
  const { write } = BufferedConsole;
  // Both of Jest's consoles come here, and they count frames from whatever has this name.
  BufferedConsole.write = (/** @type {unknown} */ buffer, /** @type {string} */ type, /** @type {string} */ message, /** @type {unknown} */ depth) => {
    const streams = running?.current() ?? running?.output;
    if (streams) streams[['error', 'warn', 'assert'].includes(type) ? 'stderr' : 'stdout'] += `${message}\n`;
    return write(buffer, type, message, depth);
  };
}

/** @type {Set<string>} */
const watchedFrameworks = new Set();

/**
 * Prepares this process for the tests of one of Jest's projects.
 * @param {string} runner a file of jest-runner
 * @param {{testRunner: string}} config
 */
function watchTests(runner, { testRunner }) {
  if (!/[\\/]node_modules[\\/]jest-circus[\\/]/.test(testRunner) || watchedFrameworks.has(testRunner)) return;
  if (watchedFrameworks.add(testRunner).size === 1) {
    watchConsole(runner);
    if (values) recordAssert(() => ({ add: addAssert }));
  }
  const exported = require(testRunner);
  const adapter = exported.default ?? exported;
  // It is not async, so that it is in no error's stack.
  /** @type {(all: {silent?: boolean}, config: {silent?: boolean, testLocationInResults: boolean}, environment: Environment, ...rest: unknown[]) => Promise<FileResult>} */
  const watched = (all, config, environment, ...rest) => {
    const file = (running = new TestFile(environment, Boolean(config.silent ?? all.silent)));
    return adapter(all, { ...config, testLocationInResults: true }, environment, ...rest)
      .then((/** @type {FileResult} */ result) => file.finish(result, config.testLocationInResults))
      .finally(() => (running = undefined));
  };
  /** @type {NodeJS.Module} */ (require.cache[testRunner]).exports = watched;
}

let workerScript = '';

/** @type {(script: string, ...args: unknown[]) => unknown} */
function setup(script, ...args) {
  workerScript = script;
  return require(script).setup(...args);
}

/** @param {{config: {testRunner: string}}} job */
function worker(job) {
  watchTests(workerScript, job.config);
  return require(workerScript).worker(job);
}

module.exports = { amend, watchTests, setup, worker };
