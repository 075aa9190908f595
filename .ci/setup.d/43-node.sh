# shellcheck shell=bash disable=SC2154
# Mocha, AVA, the package managers and a later Node, for the tests of the runners.
npm install --prefix "$tools/node-runners" --no-audit --no-fund --ignore-scripts \
	mocha@12.0.3 ava@6.4.1 chai@6.3.0 pnpm@10.34.10 yarn@1.22.22 tsx@4.23.16 cross-env@10.1.0
[ -x "$tools/conda/nodejs-24/bin/node" ] || micromamba create -y -q -p "$tools/conda/nodejs-24" -c conda-forge nodejs=24.16.0
export ASRUN_TEST_NODE_RUNNERS="$tools/node-runners/node_modules" ASRUN_TEST_LATER_NODE="$tools/conda/nodejs-24/bin/node"
