package tool_test

import (
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
)

func TestAVA(t *testing.T) {
	t.Parallel()
	c := nodeCommand(t, files{"test.mjs": `
import test from 'ava';
test('good', (t) => { t.log('hi'); t.pass(); });
test('bad', (t) => t.is(1, 2));
test.failing('known', (t) => t.fail());
test.todo('later');`}, "ava", "--timeout=2m")
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictFailed, files{"good": `passed "hi\n"`, "bad": "failed", "known": "skipped", "later": "skipped"})

	c = nodeCommand(t, files{"test.js": `require('ava')('quits', () => process.exit(0));`}, "sh", "-c", "ava --timeout=2m || true")
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictError, files{"quits": "failed…"})
}
