// A Vitest reporter that writes asrun's harness JSON, with the true values of a
// failed comparison and each test's console output.
//
//   ASRUN_REPORT=report.json npx vitest run --reporter=default --reporter=./asrun-vitest.mjs
//   asrun ingest report.json
//
// A reporter sees values only as Vitest printed them. So this file also adds
// itself to the setup files, and copies the values inside each worker.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/**
 * The parts of Vitest's objects that are read here.
 * @typedef {{name?: string, message?: string, stack?: string, diff?: string, expected?: unknown, actual?: unknown, showDiff?: boolean, asrunValues?: string}} Failure
 * @typedef {{state: string, errors?: Failure[], duration?: number, note?: string, retryCount?: number}} Result
 * @typedef {{id: string, name: string, mode: string, tasks?: Task[], result?: Result, location?: {line: number}, projectName?: string, filepath?: string}} Task
 * @typedef {{config: {setupFiles: string[], browser?: {enabled?: boolean}}}} Project
 * @typedef {{projects: Project[], config: {bail?: number, disableConsoleIntercept?: boolean}, state: {getFiles(): Task[]}}} Vitest
 * @typedef {{stdout: string, stderr: string}} Streams
 */

const UNFINISHED = 'Vitest ended before it had run every test';

/**
 * Says whether JSON holds a value exactly.
 * @param {unknown} value
 * @param {number} depth
 * @returns {boolean}
 */
function isJSON(value, depth = 0) {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object' || value === null) return value === null || typeof value === 'string' || typeof value === 'boolean';
  const items = Object.values(value);
  const keys = Reflect.ownKeys(value).length;
  const plain = Array.isArray(value)
    ? items.length === value.length && keys === items.length + 1
    : Object.getPrototypeOf(value)?.constructor?.name === 'Object' && keys === items.length;
  return plain && depth < 100 && items.every((item) => isJSON(item, depth + 1));
}

/**
 * Makes each failed comparison carry a copy of its sides.
 * @param {{Assertion: {prototype: {assert: Function}}, util: {flag(on: object, name: string): unknown}}} chai
 */
function copyValues({ Assertion, util }) {
  const { assert } = Assertion.prototype;
  if (assert.name === 'asrunAssert') return; // workers that are not isolated set up again
  Assertion.prototype.assert = function asrunAssert(/** @type {unknown[]} */ ...args) {
    try {
      return assert.apply(this, args);
    } catch (thrown) {
      const error = /** @type {Failure} */ (thrown);
      const { expected, actual } = error;
      // Past `.not`, the "expected" value is the one that was not expected.
      if (util.flag(this, 'negate')) error.asrunValues = '{}';
      else if (error.showDiff && isJSON([expected, actual])) error.asrunValues = JSON.stringify({ expected, actual });
      throw error;
    }
  };
}

if ('__vitest_worker__' in globalThis) {
  // @ts-expect-error Vitest is the project's dependency, not this file's.
  copyValues((await import('vitest')).chai);
}

/** @param {Failure} error */
function describe(error) {
  const title = `${error.name ?? 'Error'}: ${error.message ?? ''}`;
  const stack = error.stack?.includes(error.message ?? '') ? error.stack : `${title}\n${error.stack ?? ''}`;
  const ours = /^\s+at .*(asrun-vitest\.mjs|node_modules\/(@?vitest|chai)\/|node:internal|<anonymous>\)$)/;
  return stack.split('\n').filter((line) => !ours.test(line)).join('\n').trim();
}

/** @param {Failure} error */
function values(error) {
  if (error.asrunValues) return JSON.parse(error.asrunValues);
  const { expected, actual, diff } = error;
  return diff && typeof expected === 'string' && typeof actual === 'string' ? { expected, actual, valuesFrom: 'report' } : {};
}

/** @param {Failure[]} errors */
function failure([first, ...more]) {
  if (!first) return { status: 'failed' };
  return { status: 'failed', error: describe(first), moreFailures: more.map((error) => ({ error: describe(error) })), ...values(first) };
}

/** @param {Task} test */
function outcome({ mode, result }) {
  const errors = result?.errors ?? [];
  const attempts = Array.from({ length: result?.retryCount ?? 0 }, (_, i) => ({ status: 'failed', error: errors[i] && describe(errors[i]) }));
  if (result?.state === 'pass') return { status: 'passed', attempts };
  if (result?.state === 'fail') return { ...failure(errors.slice(Math.min(attempts.length, errors.length - 1))), attempts };
  if (result?.state === 'run') return { status: 'failed', reason: 'unfinished' };
  return { status: 'skipped', skipReason: result?.note ?? (mode === 'todo' ? 'todo' : mode === 'run' && !result ? 'not run' : undefined) };
}

export default class AsrunReporter {
  /** @param {{outputFile?: string}} options */
  constructor(options = {}) {
    this.path = resolve(process.env.ASRUN_REPORT ?? options.outputFile ?? 'asrun-report.json');
    delete process.env.ASRUN_REPORT; // a Vitest that the tests start must not write there
    this.started = new Date();
    /** @type {Map<string, Streams>} */
    this.printed = new Map();
    /** @type {Vitest | undefined} */
    this.vitest = undefined;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    this.timer = undefined;
  }

  /** @param {Vitest} vitest */
  onInit(vitest) {
    this.vitest = vitest;
    for (const { config } of vitest.projects) {
      if (!config.browser?.enabled) config.setupFiles.unshift(fileURLToPath(import.meta.url));
    }
    this.write([UNFINISHED]);
  }

  /** @param {{taskId?: string, type: 'stdout' | 'stderr', content: string}} log */
  onUserConsoleLog({ taskId = '', type, content }) {
    const streams = this.printed.get(taskId) ?? { stdout: '', stderr: '' };
    streams[type] += content.endsWith('\n') ? content : `${content}\n`;
    this.printed.set(taskId, streams);
  }

  // What has finished is saved now and then, in case Vitest is killed.
  onTaskUpdate() {
    this.timer ??= setTimeout(() => this.write([UNFINISHED]), 1000).unref();
  }

  /**
   * Vitest 3 and later.
   * @param {unknown} _modules
   * @param {Failure[]} unhandled
   * @param {string} reason
   */
  onTestRunEnd(_modules, unhandled = [], reason = '') {
    const stopped = reason === 'interrupted' && !this.vitest?.config.bail;
    this.write([...unhandled.map((error) => `unhandled error: ${describe(error)}`), ...(stopped ? [UNFINISHED] : [])]);
    this.onTaskUpdate = this.onFinished = () => {};
  }

  /**
   * Earlier versions.
   * @param {unknown} files
   * @param {Failure[]} unhandled
   */
  onFinished(files, unhandled) {
    this.onTestRunEnd(files, unhandled);
  }

  /** @param {string[]} errors */
  write(errors) {
    clearTimeout(this.timer);
    this.timer = undefined;
    const silent = this.vitest?.config.disableConsoleIntercept ? {} : { stdout: '', stderr: '' };
    const printed = new Map(this.printed);
    /** @type {object[]} */
    const assertions = [];
    /** @type {object[]} */
    const output = [];
    /** @type {(task: Task, path: string[], file: Task) => void} */
    const visit = (task, path, file) => {
      const name = task === file ? this.nameOf(file) : task.name || '(unnamed)';
      const streams = printed.get(task.id);
      printed.delete(task.id);
      const place = { name, path, file: this.nameOf(file), line: task.location?.line };
      if (!task.tasks) {
        assertions.push({ ...place, ...outcome(task), ...silent, ...streams, durationMs: task.result?.duration, ...this.more(task, file) });
        return;
      }
      if (streams) output.push({ path: [...path, name], ...streams });
      for (const child of task.tasks) visit(child, [...path, name], file);
      // A hook that failed, or a file that did not load, belongs to no test.
      if (task.result?.errors?.length) {
        assertions.push({ ...place, ...failure(task.result.errors), notLoaded: task === file && task.tasks.length === 0 });
      }
    };
    const key = (/** @type {Task} */ file) => `${file.projectName ?? ''}\0${file.name}`;
    for (const file of [...(this.vitest?.state.getFiles() ?? [])].sort((a, b) => (key(a) < key(b) ? -1 : 1))) {
      visit(file, file.projectName ? [file.projectName] : [], file);
    }
    const report = {
      asrunHarness: 1,
      startedAt: this.started.toISOString(),
      durationMs: Date.now() - this.started.getTime(),
      environment: { runtime: `node ${process.version}` },
      assertions,
      output: [...output, ...printed.values()],
      errors,
    };
    this.save(report);
  }

  // `asrun exec` puts its own in place of the rest.

  /** @type {(file: Task) => string} */
  nameOf = (file) => file.name;

  /** @type {(test: Task, file: Task) => object} Returns further keys for a test's assertion. */
  more = () => ({});

  /** @param {{assertions: object[], output: object[], errors: string[]}} report */
  save(report) {
    mkdirSync(dirname(this.path), { recursive: true });
    writeFileSync(`${this.path}.part`, JSON.stringify(report));
    renameSync(`${this.path}.part`, this.path);
  }
}
