# shellcheck shell=bash disable=SC2154
# Chromium and axe-core, for the tests of the pages.
apt_install chromium
npm install --prefix "$tools/axe" --no-audit --no-fund --ignore-scripts --loglevel=error axe-core@4.14.1
export ASRUN_TEST_AXE="$tools/axe/node_modules/axe-core/axe.min.js"
