// The hook of node:test. Any script may turn out to use it, so this file only waits for that.
'use strict';

function start() {
  if (process.execArgv.includes('--test')) {
    require('./node-test-run.cjs').start();
    return;
  }
  // The first thing that node:test does for a test is to listen for the end of the process.
  process.on('newListener', function notice(event) {
    if (event !== 'beforeExit' || !Reflect.get(process, 'moduleLoadList')?.includes('NativeModule internal/test_runner/harness')) return;
    process.off('newListener', notice);
    if (process.env.ASRUN_REPORTS && !process.env.NODE_TEST_CONTEXT) require('./node-test-run.cjs').start();
  });
}

module.exports = { start };
