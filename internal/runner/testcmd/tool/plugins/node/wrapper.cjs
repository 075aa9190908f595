// The hook of programs that set NODE_OPTIONS for a script, and may start Node by its
// path, past asrun's stand-in. It brings back the preload, and puts the stand-in before Yarn's own.
'use strict';

const { delimiter } = require('node:path');
const { onSpawn } = require('./children.cjs');
const { SHIMS } = require('./report.cjs');

function start() {
  const ours = process.env.ASRUN_NODE_OPTIONS ?? '';
  onSpawn((_args, env) => {
    const options = env.get('NODE_OPTIONS') ?? '';
    if (!options.includes(ours)) env.set('NODE_OPTIONS', `${options} ${ours}`.trim());
    const folders = env.get('PATH')?.split(delimiter);
    if (folders?.includes(SHIMS)) env.set('PATH', [SHIMS, ...folders.filter((folder) => folder !== SHIMS)].join(delimiter));
  });
}

module.exports = { start };
