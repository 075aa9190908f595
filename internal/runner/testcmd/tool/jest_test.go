package tool_test

import (
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
)

func TestJest(t *testing.T) {
	t.Parallel()
	c := withNodeModules(t, suitetest.Command(t, files{"package.json": `{"jest": {"transform": {}}}`, "a.test.js": `
test('good', () => {});
test('bad', () => expect(1).toBe(2));`}, "jest"))
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictFailed, files{"good": "passed", "bad": "failed…"})
}
