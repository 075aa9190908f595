// Reaches the processes that a runner starts, and none that its tests do.
'use strict';

const { ChildProcess } = require('node:child_process');

/**
 * Lets `edit` change the environment of each process that is started without waiting for it.
 * @param {(args: string[], env: Map<string, string>) => void} edit
 */
function onSpawn(edit) {
  const prototype = /** @type {{spawn(options: {args?: string[], envPairs?: string[]}): unknown}} */ (/** @type {unknown} */ (ChildProcess.prototype));
  const original = prototype.spawn;
  prototype.spawn = function spawn(options) {
    if (Array.isArray(options?.args) && Array.isArray(options.envPairs)) {
      const env = new Map(options.envPairs.map((pair) => [pair.slice(0, pair.indexOf('=', 1)), pair.slice(pair.indexOf('=', 1) + 1)]));
      edit(options.args, env);
      options.envPairs = Array.from(env, ([name, value]) => `${name}=${value}`);
    }
    return original.call(this, options);
  };
}

/**
 * Makes the preload of a process with this environment call startWorker(note) of a hook.
 * @param {Map<string, string>} env
 * @param {string} file the hook's
 * @param {string} note
 */
function asWorker(env, file, note) {
  env.set('ASRUN_NODE_WORKER', JSON.stringify([file, note]));
}

module.exports = { asWorker, onSpawn };
