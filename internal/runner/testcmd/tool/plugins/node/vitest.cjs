// Adds asrun's reporter to a Vitest that is starting. An argument would take the
// place of the configuration's reporters, so this gives it to Vitest's own object.
'use strict';

const { readFileSync } = require('node:fs');
const { dirname, join, relative } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Checks } = require('./checks.cjs');
const { Report } = require('./report.cjs');
const { values } = require('./settings.cjs');

/**
 * The parts of Vitest's objects that are used here.
 * @typedef {{updateSnapshot?: string}} SnapshotOptions
 * @typedef {{setupFiles: string[], browser?: {enabled?: boolean}, snapshotOptions: SnapshotOptions, update?: unknown,
 *   passWithNoTests?: boolean, outputFile?: string | Record<string, string>}} Config
 * @typedef {{start: Function, config: Config, projects: {config: Config}[], reporters: {options?: {outputFile?: string}}[],
 *   snapshot: {options: SnapshotOptions}, logger: {error: Function}}} Vitest
 * @typedef {{assertions: {status?: string}[], output: object[], errors: string[]}} Content
 */

const OTHER_COMMANDS = ['list', 'bench', 'init', 'doctor', 'complete'];
const OTHER_OPTIONS = /^(-h|-v|--help|--version|--standalone|--(merge-?reports|list-?tags|clear-?cache)(=.*)?)$/i;
/** The reporters that print a report unless they have a file, and their keys in `outputFile`. */
const PRINTERS = new Map([['JsonReporter', 'json'], ['JUnitReporter', 'junit'], ['TapReporter', 'tap'], ['TapFlatReporter', 'tap']]);

/** @param {string} script */
exports.start = (script) => {
  const args = process.argv.slice(2);
  if (OTHER_COMMANDS.includes(args[0]) || args.some((arg) => OTHER_OPTIONS.test(arg))) return;
  const report = new Report('vitest.json');
  neverWatch(args);
  onVitest(dirname(script), (on) => {
    const { start } = on;
    on.start = async function (/** @type {unknown[]} */ ...filters) {
      on.start = start; // one that the project's own code makes is its business
      await attach(this, report);
      return start.apply(this, filters);
    };
  });
};

/** @param {string[]} args */
function neverWatch(args) {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const options = args.slice(0, end).filter((arg) => !/^(-w|--watch|--watch=true|--run)$/.test(arg));
  process.argv.splice(2, end, ...options, '--run');
}

/**
 * Finds Vitest's object or its prototype, neither of which it exports.
 * @param {string} folder Vitest's own
 * @param {(on: Vitest) => void} found
 */
function onVitest(folder, found) {
  const api = join(folder, 'dist/node.js');
  const [, name, chunk] = /^import \{.*?\b(\w+) as Vitest\b.*\} from '(.*)';$/m.exec(readFileSync(api, 'utf8')) ?? [];
  if (chunk) {
    // Vitest awaits the same module, and then reads its configuration, before it starts.
    import(pathToFileURL(join(dirname(api), chunk)).href).then((module) => found(module[name].prototype)).catch(() => {});
    return;
  }
  // Before version 3 it is first seen as its logger's `ctx`, which is before any code of the project runs.
  Object.defineProperty(Object.prototype, 'ctx', {
    configurable: true,
    set(value) {
      Object.defineProperty(this, 'ctx', { value, configurable: true, enumerable: true, writable: true });
      if (value?.constructor?.name !== 'Vitest') return;
      Reflect.deleteProperty(Object.prototype, 'ctx');
      found(value);
    },
  });
}

/**
 * Returns the folder that files are named from, where a wrapper went to another
 * package, so that two packages' tests stay apart.
 */
function folderOfPackage() {
  const { ASRUN_DIR: started = '.', npm_package_json: manifest } = process.env;
  const byOwnScript = manifest && `${started}/`.startsWith(`${dirname(manifest)}/`);
  return byOwnScript ? '' : relative(started, '.');
}

/**
 * @param {Vitest} vitest
 * @param {Report} report
 */
async function attach(vitest, report) {
  const { default: Reporter } = await import(pathToFileURL(join(__dirname, 'asrun-vitest.mjs')).href);
  const reporter = new Reporter();
  const folder = folderOfPackage();
  /** @type {Content} */
  let saved = { assertions: [], output: [], errors: [] };
  reporter.save = (/** @type {Content} */ content) => report.writeHarness((saved = content));
  reporter.nameOf = (/** @type {{name: string}} */ file) => (folder ? join(folder, file.name).replaceAll('\\', '/') : file.name);
  reporter.more = (/** @type {{result?: {asrunChecks?: Checks}}} */ { result }, /** @type {{filepath: string}} */ file) =>
    result?.asrunChecks && Object.assign(new Checks(), result.asrunChecks).fields(file.filepath);

  for (const { config } of vitest.projects) {
    if (values && !config.browser?.enabled) config.setupFiles.unshift(join(__dirname, 'vitest-setup.mjs'));
  }
  if (process.env.ASRUN_CI && !vitest.config.update) {
    for (const options of [vitest.snapshot.options, ...[vitest, ...vitest.projects].map(({ config }) => config.snapshotOptions)]) options.updateSnapshot = 'none';
  }
  const printed = printedFormats(vitest);
  // Those two name tests in their own way, which a suite that is read from stdout has always had.
  const leftToStdout = process.env.ASRUN_NAMED !== 'vitest' && printed.length === 1 && printed[0] !== 'json';
  if (printed.length && !leftToStdout) report.echoStdout();
  vitest.reporters.push(reporter);

  const shortfalls = coverageShortfalls(vitest);
  process.on('exit', (code) => {
    const { assertions, errors } = saved;
    const failed = errors.length > 0 || assertions.some(({ status }) => status === 'failed');
    if (shortfalls.length && !failed) report.writeHarness({ ...saved, errors: shortfalls });
    else if (code && !failed) report.writeHarness({ ...saved, errors: [`Vitest exited with ${code}, but none of its tests failed`] });
    // Before version 3, reporters are not told of this end.
    else if (!code && !assertions.length && vitest.config.passWithNoTests && !Reflect.get(vitest, 'state').getPaths().length) report.writeHarness({ assertions });
    else if (leftToStdout && !errors.length) report.leaveToStdout(code);
  });
}

/** @param {Vitest} vitest */
function printedFormats({ reporters, config: { outputFile } }) {
  return reporters.flatMap((reporter) => {
    const format = PRINTERS.get(reporter.constructor?.name);
    const file = reporter.options?.outputFile ?? (typeof outputFile === 'string' ? outputFile : outputFile?.[format ?? '']);
    return format && (format === 'tap' || !file) ? [format] : [];
  });
}

/**
 * Returns a list that fills as thresholds are missed, which no reporter is told of.
 * @param {Vitest} vitest
 */
function coverageShortfalls({ logger }) {
  /** @type {string[]} */
  const missed = [];
  const { error } = logger;
  logger.error = function (/** @type {unknown[]} */ ...args) {
    if (typeof args[0] === 'string' && /^ERROR: (Coverage for|Uncovered) /.test(args[0])) missed.push(args[0].slice('ERROR: '.length));
    return error.apply(this, args);
  };
  return missed;
}
