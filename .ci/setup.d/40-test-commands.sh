# shellcheck shell=bash disable=SC2154
# The test tools that `asrun exec` knows, for its tests.
apt_install python3-pytest python3-venv
npm install --prefix "$tools/test-commands" --no-audit --no-fund --ignore-scripts vitest@4.1.12 jest@30.5.2
export ASRUN_TEST_NODE_MODULES="$tools/test-commands/node_modules"
