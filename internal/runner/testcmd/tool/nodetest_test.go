package tool_test

import (
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

func TestNodeTest(t *testing.T) {
	t.Parallel()
	c := suitetest.Command(t, files{"package.json": `{"scripts": {"test": "node --test a.test.js"}}`, "a.test.js": `
const test = require('node:test'), assert = require('node:assert');
test('good', () => {});
test('bad', () => assert.strictEqual(1, 2));`}, testenv.Program(t, "npm"), "test")
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictFailed, files{"good": "passed", "bad": "failed…"})
}
