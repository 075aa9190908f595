// The setup file that records the checks of Vitest's tests. Each test's go on its
// result, which reaches asrun's reporter and which Vitest's own do not print.
import { AsyncLocalStorage } from 'node:async_hooks';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const { recordAssert } = /** @type {typeof import('./assert.cjs')} */ (require('./assert.cjs'));
const { Checks } = /** @type {typeof import('./checks.cjs')} */ (require('./checks.cjs'));
const { SIDES } = /** @type {typeof import('./matchers.cjs')} */ (require('./matchers.cjs'));

/**
 * The parts of Vitest's objects that are used here.
 * @typedef {{stack?: unknown, stackStr?: unknown}} Failure
 * @typedef {{concurrent?: boolean, suite?: Task, result?: {duration?: number, errors?: Failure[], asrunChecks?: InstanceType<Checks>}}} Task
 * @typedef {{Assertion: {prototype: Record<string, Function>}, util: {flag(on: object, name: string): any}}} Chai
 */

const WATCHED = Symbol.for('asrun.checks');
const OWN_FRAME = /\n\s+at .*vitest-setup\.mjs.*/g;

/** @type {AsyncLocalStorage<Task>} It slows every promise, so only concurrent tests use it. */
const concurrent = new AsyncLocalStorage();
/** @type {Task | undefined} */
let sequential;

/** @type {(task?: Task) => boolean} */
const isConcurrent = (task) => Boolean(task && (task.concurrent || isConcurrent(task.suite)));

/** Returns the checks of the test whose code is running. */
function current() {
  return [concurrent.getStore(), sequential].find((test) => test?.result && test.result.duration === undefined)?.result?.asrunChecks;
}

/** @param {{onBeforeTryTask?: Function}} runner the prototype of Vitest's */
function watchTests(runner) {
  const { onBeforeTryTask } = runner;
  runner.onBeforeTryTask = function (/** @type {Task} */ test, /** @type {unknown[]} */ ...rest) {
    if (test.result) test.result.asrunChecks = new Checks();
    if (isConcurrent(test)) concurrent.enterWith(test);
    else sequential = test;
    return onBeforeTryTask?.call(this, test, ...rest);
  };
}

/**
 * Takes this file out of a stack, or Vitest would show its code as the place of the failure.
 * @param {Failure | undefined} error
 */
function hideFrames(error) {
  for (const key of /** @type {const} */ (['stack', 'stackStr'])) {
    const stack = error?.[key];
    if (error && typeof stack === 'string') Reflect.set(error, key, stack.replace(OWN_FRAME, ''));
  }
}

/** @param {Chai} chai */
function watchMatchers({ Assertion: { prototype }, util: { flag } }) {
  let depth = 0; // one matcher may call another
  for (const [name, sides] of Object.entries(SIDES)) {
    const matcher = prototype[name];
    if (!matcher) continue;
    prototype[name] = function watched(/** @type {unknown[]} */ ...args) {
      const subject = flag(this, 'object');
      // expect.soft throws nothing, and adds to the test's errors.
      const softErrors = () => (flag(this, 'soft') && flag(this, 'vitest-test')?.result?.errors) || [];
      const before = softErrors().length;
      let passed = false;
      depth++;
      try {
        const result = matcher.apply(this, args);
        passed = softErrors().length === before;
        if (!passed) hideFrames(softErrors().at(-1));
        return result;
      } catch (error) {
        hideFrames(/** @type {Failure} */ (error));
        throw error;
      } finally {
        // Of the tries of expect.poll, whose number varies, only the one that passes counts.
        const checks = --depth || flag(this, 'negate') || (!passed && flag(this, 'poll')) ? undefined : current();
        const pair = checks && sides(subject, args, passed);
        if (pair) checks.add(...pair, passed, (flag(this, 'promise') && flag(this, 'error')) || watched);
      }
    };
  }
}

/** The vm pools load this file afresh for each test file, and share one node:assert. */
function watchAssert() {
  const assert = require('node:assert');
  if (!(WATCHED in assert)) recordAssert(() => Reflect.get(assert, WATCHED)());
  Object.defineProperty(assert, WATCHED, { value: current, configurable: true });
}

try {
  // @ts-expect-error Vitest is the project's dependency, not this file's.
  const vitest = await import('vitest');
  // In a variable, since Vite would refuse the file where that module is gone.
  const before41 = 'vitest/runners';
  const { prototype } = vitest.TestRunner ?? (await import(/* @vite-ignore */ before41)).VitestTestRunner;
  // Workers that are not isolated set up again.
  if (!prototype[WATCHED]) {
    prototype[WATCHED] = true;
    watchMatchers(vitest.chai);
    watchTests(prototype);
    watchAssert();
  }
} catch {
  // In a version that is not known, checks are not recorded.
}
