// Takes a report from a Jest that is starting. It adds no reporter and no option:
// those would take the place of the project's, and change the keys of Jest's cache.
// The report is Jest's JSON, with what jest-tests.cjs adds under the key "asrun".
'use strict';

const Module = require('node:module');
const { realpathSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { dirname, join } = require('node:path');
const { amend, watchTests } = require('./jest-tests.cjs');
const { Report, encode } = require('./report.cjs');

/**
 * The parts of Jest's objects that are read here.
 * @typedef {import('./jest-tests.cjs').FileResult} FileResult
 * @typedef {{testResults: FileResult[], success: boolean, wasInterrupted?: boolean, startTime: number, numTotalTestSuites: number, numFailedTests: number,
 *   snapshot: {failure: boolean, unchecked: number, filesRemoved: number}}} Results
 * @typedef {{cacheDirectory: string, testRunner: string}} Config
 */

const { now } = Date;
const RUNS_NO_TEST = ['showConfig', 'clearCache', 'listTests', 'collectTests', 'init'];

/** @param {string} script */
exports.start = (script) => {
  const { name, version } = require(join(script, '../../package.json'));
  if (name.startsWith('jest') && parseInt(version, 10) < 24) return askByOptions();
  let reached = false;
  // Such as for an option that Jest does not know.
  process.on('exit', (code) => code && !reached && new Report('jest.json'));
  // The script may hand over to another copy of Jest, so this waits for the one that is loaded.
  const load = Reflect.get(Module, '_load');
  Reflect.set(Module, '_load', function waiting(/** @type {string} */ request, /** @type {Module} */ parent, /** @type {unknown[]} */ ...rest) {
    if (request !== '@jest/core' || reached) return load.call(Module, request, parent, ...rest);
    if (Reflect.get(Module, '_load') === waiting) Reflect.set(Module, '_load', load);
    const core = Module.createRequire(parent.filename).resolve(request);
    return amend(core, 'runCLI', (runCLI) => (/** @type {Record<string, unknown>} */ argv, /** @type {unknown[]} */ ...more) => {
      if (reached || RUNS_NO_TEST.some((option) => argv[option])) return runCLI(argv, ...more);
      reached = true;
      const recording = new Recording(Module.createRequire(core));
      Object.assign(argv, { watch: false, watchAll: false, watchman: false });
      if (process.env.ASRUN_CI) argv.ci ??= true;
      return runCLI(argv, ...more).then((/** @type {{results: Results}} */ ended) => (recording.end(ended.results), ended));
    });
  });
};

/** For a Jest from before @jest/core. */
function askByOptions() {
  if (process.argv.some((arg) => /^(--outputFile|--listTests|--showConfig|--clearCache|--help|--version|-[hv]$)/.test(arg))) return;
  process.argv.push('--json', `--outputFile=${new Report('jest.json').path}`, '--testLocationInResults', '--watchman=false');
}

/** One run of Jest. */
class Recording {
  /** @param {NodeJS.Require} inJest */
  constructor(inJest) {
    this.report = new Report('jest.json');
    /** @type {object[]} */
    this.files = [];
    /** @type {Results | undefined} */
    this.results = undefined;
    /** @type {string[]} */
    this.reporterErrors = [];
    this.ended = false;
    this.nextSave = 0;
    try {
      this.attach(inJest);
    } catch (error) {
      process.stderr.write(`asrun could not ask this version of Jest for all of its report: ${error}\n`);
    }
    process.on('exit', () => this.exit());
  }

  /** @param {NodeJS.Require} inJest */
  attach(inJest) {
    amend(inJest.resolve('@jest/test-result'), 'addResult', (addResult) => (/** @type {Results} */ results, /** @type {FileResult} */ file) => {
      this.add(results, file);
      return addResult(results, file);
    });
    const runner = inJest.resolve('jest-runner');
    /** @param {{configs: Config[], globalConfig: {json: boolean, outputFile?: string, reporters?: string[][]}}} read */
    const prepare = (read) => {
      const { json, outputFile, reporters } = read.globalConfig;
      if ((json && !outputFile) || reporters?.some(([name]) => /[\\/]/.test(name))) this.report.echoStdout();
      for (const config of read.configs) watchTests(runner, config);
      return { ...read, configs: read.configs.map(withWarmCache) };
    };
    amend(inJest.resolve('jest-config'), 'readConfigs', (readConfigs) => (/** @type {unknown[]} */ ...args) => {
      const read = readConfigs(...args);
      return read.then ? read.then(prepare) : prepare(read);
    });
    amend(Module.createRequire(runner).resolve('jest-worker'), 'Worker', (Worker) => new Proxy(Worker, {
      construct(target, [script, options], made) {
        const runsTests = typeof script === 'string' && dirname(script) === dirname(runner);
        const ours = [require.resolve('./jest-tests.cjs'), { ...options, setupArgs: [script, ...(options?.setupArgs ?? [])] }];
        return Reflect.construct(target, runsTests ? ours : [script, options], made);
      },
    }));
    // This is how a missed threshold of coverage fails the run.
    const { prototype } = inJest('@jest/reporters').CoverageReporter;
    const { _setError: setError } = prototype;
    const { reporterErrors } = this;
    prototype._setError = function (/** @type {Error} */ error) {
      reporterErrors.push(String(error?.message));
      return setError.call(this, error);
    };
  }

  /**
   * @param {Results} results
   * @param {FileResult} file
   */
  add(results, file) {
    this.results = results;
    this.files.push(entry(file));
    delete file.asrun; // before the project's reporters see it
    // What has finished is saved now and then, in case Jest is killed.
    const began = now();
    if (began < this.nextSave) return;
    this.write({ success: false, wasInterrupted: true });
    this.nextSave = now() + 1000 + 50 * (now() - began);
  }

  /** @param {Results} results */
  end(results) {
    this.ended = true;
    if (!this.results) this.files = results.testResults.map(entry);
    const { failure, unchecked, filesRemoved } = results.snapshot ?? {};
    const obsolete = failure && (unchecked || filesRemoved) ? ['Jest found obsolete snapshots: `jest -u` removes them'] : [];
    this.write({ success: results.success, wasInterrupted: results.wasInterrupted, asrun: { why: [...this.reporterErrors, ...obsolete].join('\n') } });
  }

  /** --bail ends here, and so does a test that ends the process. */
  exit() {
    if (this.ended || !this.results) return;
    const { numFailedTests, numTotalTestSuites } = this.results;
    this.write({ success: false, wasInterrupted: !numFailedTests || this.files.length < numTotalTestSuites });
  }

  /** @param {object} outcome */
  write(outcome) {
    this.report.write(encode({ numTotalTestSuites: this.files.length, startTime: this.report.started, ...outcome, testResults: this.files }));
  }
}

/**
 * Returns a test file's part of the report.
 * @param {FileResult} file
 */
function entry({ testFilePath, testResults, testExecError, failureMessage, numFailingTests, perfStats, asrun }) {
  const { tests = [], output } = JSON.parse(asrun ?? '{}');
  return {
    name: testFilePath,
    status: testExecError || numFailingTests ? 'failed' : 'passed',
    message: failureMessage ?? testExecError?.message ?? '',
    endTime: perfStats?.end || now(),
    asrun: output,
    assertionResults: testResults.map(({ title, ancestorTitles, status, duration, failureMessages, retryReasons, invocations, location }, i) =>
      ({ title, ancestorTitles, status, duration, failureMessages, retryReasons, invocations, location, ...tests[i] })),
  };
}

/**
 * Takes the host's cache in place of the default, whose name depends on the user.
 * @param {Config} config
 */
function withWarmCache(config) {
  const cacheDirectory = process.env.ASRUN_JEST_CACHE;
  return cacheDirectory && dirname(config.cacheDirectory) === realpathSync(tmpdir()) ? Object.freeze({ ...config, cacheDirectory }) : config;
}
