// Names files from the project's folder, so that a test is the same one in every checkout.
'use strict';

const { realpathSync } = require('node:fs');
const { sep } = require('node:path');

const root = process.env.ASRUN_ROOT && realpathSync(process.env.ASRUN_ROOT) + sep;

/**
 * Returns any other text as it is.
 * @param {string} path
 */
function fromRoot(path) {
  const bare = path.replace(/^file:\/\//, '');
  return root && bare.startsWith(root) ? bare.slice(root.length).replaceAll(sep, '/') : path;
}

module.exports = { fromRoot };
