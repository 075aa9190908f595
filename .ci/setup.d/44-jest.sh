# shellcheck shell=bash disable=SC2154
# Beside Vitest and Jest: Vitest's coverage, and Playwright, which drives Debian's Chromium.
npm install --prefix "$tools/test-commands" --no-audit --no-fund --ignore-scripts @vitest/coverage-v8@4.1.12 @playwright/test@1.64.1
