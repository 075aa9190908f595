// asrun fills this in for each command.
'use strict';

/** @type {{hooks: Record<string, string>, values: boolean}} Each hook's file with the pattern for its runner's script, and whether checks are wanted. */
module.exports = { hooks: {}, values: false };
