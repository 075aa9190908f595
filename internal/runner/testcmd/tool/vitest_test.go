package tool_test

import (
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
)

func TestVitest(t *testing.T) {
	t.Parallel()
	c := withNodeModules(t, suitetest.Command(t, files{"vitest.config.mjs": "export default {}", "broken.test.js": "import 'missing'", "a.test.js": `
import { beforeAll, describe, expect, test } from 'vitest';
test('output', () => { console.log('out'); console.error('err'); });
test('long', () => expect({ a: [1, 'x'.repeat(300)] }).toEqual({ a: null }));
test('types', () => expect('1').toBe(1));
test('same JSON', () => expect({}).toBe({}));
test('not JSON', () => expect(undefined).toBe(null));
test('negated', () => expect(1).not.toBe(1));
test('no equality', () => expect(1).toBeGreaterThan(2));
test.todo('later');
describe('hook', () => { beforeAll(() => { throw Error('no'); }); test('unreached', () => {}); });`}, "vitest"))
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictFailed, files{
		"output":    `passed "out\n" "err\n"`,
		"long":      `failed harness want={"a":null} got={"a":[1,"` + strings.Repeat("x", 300) + `"]}`,
		"types":     `failed harness want=1 got="1"`,
		"same JSON": `failed harness want={} got={}`,
		"not JSON":  `failed report want="null" got="undefined"`,
		"negated":   "failed", "no equality": "failed", "later": "skipped", "unreached": "skipped", "hook": "failed", "broken.test.js": "failed",
	})
}
