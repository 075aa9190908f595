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

if (process.env.ASRUN_REPORTS) {
  const script = entry();
  for (const [file, pattern] of Object.entries(require('./settings.cjs').hooks)) {
    if (!new RegExp(pattern).test(script)) continue;
    try {
      require(`./${file}`).start(script);
    } catch (error) {
      process.stderr.write(`asrun could not ask ${script} for a report: ${error}\n`);
    }
  }
}
