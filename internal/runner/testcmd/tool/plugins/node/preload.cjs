// Every Node process of a test command loads this first, through NODE_OPTIONS.
// It loads the hook of the runner that is starting, if one is.
'use strict';

/** Returns the real path of the script that is starting, or '' if there is none. */
function entry() {
  const script = process.argv[1] ?? '';
  try {
    return require.resolve(script).replaceAll('\\', '/');
  } catch {
    return script;
  }
}

/**
 * @param {string} file
 * @param {(hook: {start(script: string): void, startWorker(note: string): void}) => void} use
 */
function load(file, use) {
  try {
    // A thread for module loaders runs this file too.
    if (require('node:worker_threads').isMainThread) use(require(`./${file}`));
  } catch (error) {
    process.stderr.write(`asrun could not ask ${process.argv[1] ?? 'node'} for a report: ${error}\n`);
  }
}

if (process.env.ASRUN_NODE_WORKER) {
  const [file, note] = JSON.parse(process.env.ASRUN_NODE_WORKER); // see children.cjs
  load(file, (hook) => {
    delete process.env.ASRUN_NODE_WORKER;
    hook.startWorker(note);
  });
} else if (process.env.ASRUN_REPORTS) {
  const script = entry();
  for (const [file, pattern] of Object.entries(require('./settings.cjs').hooks)) {
    if (new RegExp(pattern).test(script)) load(file, (hook) => hook.start(script));
  }
}
