// A reporter for Playwright Test, which adds the one that PW_TEST_REPORTER names to
// the project's own. It writes the part of Playwright's JSON that asrun reads: the
// built-in reporter could be given a file only by taking the project's from it.
'use strict';

const { relative } = require('node:path');
const { Report, encode } = require('./report.cjs');

/**
 * The parts of Playwright's objects that are read here.
 * @typedef {{message?: string, stack?: string, value?: string}} Failure
 * @typedef {{status: string, duration: number, errors: Failure[], stdout: (string | Buffer)[], stderr: (string | Buffer)[],
 *   attachments: {name: string, contentType: string, path?: string, body?: Buffer}[]}} Result
 * @typedef {{title: string, location: {file: string, line: number}, expectedStatus: string, annotations: object[], results: Result[], outcome(): string}} Test
 * @typedef {{title: string, suites: Suite[], tests: Test[]}} Suite
 * @typedef {{rootDir: string, reporter: [string, {outputFile?: string}?][]}} Config
 */

// asrun knows a run that was cut short by these first words, which are Playwright's.
const UNFINISHED = { message: 'Testing stopped early before Playwright had ended' };

/** @type {Report | undefined} */
let report;

/** @param {Failure} error */
const failure = ({ message, stack, value }) => ({ message, stack, value });

/** @param {string | Buffer} chunk */
const printed = (chunk) => (typeof chunk === 'string' ? { text: chunk } : { buffer: chunk.toString('base64') });

/** @param {Result} result */
function attempt({ status, duration, errors, stdout, stderr, attachments }) {
  return {
    status, duration, errors: errors.map(failure), stdout: stdout.map(printed), stderr: stderr.map(printed),
    attachments: attachments.map(({ name, contentType, path, body }) => ({ name, contentType, path, body: body?.toString('base64') })),
  };
}

/** @param {Config['reporter'][number]} reporter */
function printsReport([name, options]) {
  const variable = `PLAYWRIGHT_${name.toUpperCase()}_OUTPUT_`;
  return ['json', 'junit'].includes(name) && !options?.outputFile && !process.env[`${variable}FILE`] && !process.env[`${variable}NAME`];
}

module.exports = class AsrunReporter {
  static start() {
    const [command, ...args] = process.argv.slice(2);
    if (command !== 'test' || process.env.PW_TEST_REPORTER || args.some((arg) => /^(-h|--help|--list|--ui(-.*)?)$/.test(arg))) return;
    report = new Report('playwright.json');
    process.env.PW_TEST_REPORTER = __filename;
  }

  constructor() {
    delete process.env.PW_TEST_REPORTER;
    /** @type {Config} */
    this.config = { rootDir: '', reporter: [] };
    /** @type {Suite[]} */
    this.projects = [];
    /** @type {Failure[]} */
    this.errors = [];
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    this.timer = undefined;
    this.status = '';
  }

  printsToStdio() {
    return false;
  }

  /**
   * @param {Config} config
   * @param {Suite} root
   */
  onBegin(config, root) {
    this.config = config;
    this.projects = root.suites;
  }

  /** @param {Failure} error */
  onError(error) {
    this.errors.push(failure(error));
  }

  // What has finished is saved now and then, in case Playwright is killed.
  onTestEnd() {
    this.timer ??= setTimeout(() => this.write([UNFINISHED]), 1000).unref();
  }

  /** @param {{status: string}} result */
  onEnd({ status }) {
    this.status = status;
  }

  // The project's reporters have ended by now.
  onExit() {
    const ended = this.status === 'passed' || this.status === 'failed';
    this.write(ended ? [] : [UNFINISHED]);
    if (ended && this.config.reporter.filter(printsReport).length === 1) report?.leaveToStdout(Number(this.status === 'failed'));
  }

  /** @param {Failure[]} more errors */
  write(more) {
    clearTimeout(this.timer);
    this.timer = undefined;
    const { rootDir } = this.config;
    /** @type {(suite: Suite, projectName: string) => object} */
    const visit = ({ title, suites, tests }, projectName) => ({
      title,
      suites: suites.map((suite) => visit(suite, projectName)),
      specs: tests.map((test) => ({
        title: test.title,
        file: relative(rootDir, test.location.file).replaceAll('\\', '/'),
        line: test.location.line,
        tests: [{ projectName, status: test.outcome(), expectedStatus: test.expectedStatus, annotations: test.annotations, results: test.results.map(attempt) }],
      })),
    });
    report?.write(encode({
      config: { rootDir },
      suites: this.projects.flatMap(({ title, suites }) => suites.map((file) => visit(file, title))),
      errors: [...this.errors, ...more],
      stats: { startTime: report.startedAt, duration: Date.now() - report.started, unexpected: Number(this.status === 'failed') },
    }));
  }
};
