package main

import (
	"database/sql"
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

// withWAL copies a ledger of release 1 to name, as a writer that was killed leaves it.
func (w *workspace) withWAL(name string) {
	w.write("live.db", w.read("ledger.db"))
	db := evidencetest.Must(sql.Open("sqlite", w.path("live.db")))
	defer db.Close()
	// A reader that skips the WAL finds a ledger with no checkpoint.
	evidencetest.Must(db.Exec(`CREATE TABLE kept AS SELECT * FROM head; DELETE FROM head; PRAGMA wal_checkpoint(TRUNCATE);
		INSERT INTO head SELECT * FROM kept; DROP TABLE kept`))
	w.write(name, w.read("live.db"))
	w.write(name+"-wal", w.read("live.db-wal"))
}

// contents returns a folder's files, less the index of a WAL, which holds no data.
func (w *workspace) contents(dir string) map[string]string {
	files := map[string]string{}
	for _, name := range w.files(dir) {
		if !strings.HasSuffix(name, "-shm") {
			files[name] = w.read(dir + "/" + name)
		}
	}
	return files
}

// readsLeaveAlone reads the ledger in .asrun with every command that must not change it.
func (w *workspace) readsLeaveAlone() {
	w.t.Helper()
	const source = ".asrun/ledger.db"
	before := w.contents(".asrun")
	for _, command := range []string{
		"verify", "verify " + source, "log", "show user-id/original", "diff user-id/original user-id/candidate", "flaky", "publish --check",
	} {
		if got := w.try("asrun", strings.Fields(command)...); got.code != 0 {
			w.t.Errorf("%s: %+v", command, got)
		}
	}
	for _, command := range []string{"import", "restore"} {
		other := newWorkspace(w.t)
		other.asrun("init", "--bare")
		other.asrun(command, w.path(source), "--key", w.path("asrun.pub"))
		other.asrun("show", "user-id/original")
	}
	if !maps.Equal(before, w.contents(".asrun")) {
		w.t.Errorf("reading changed the ledger's files, which are now %q", w.files(".asrun"))
	}
}

func TestReadingNeverChangesAReleasedLedger(t *testing.T) {
	t.Parallel()
	w := releasedV1(t)
	w.write(".asrun/ledger.db", w.read("ledger.db"))
	w.readsLeaveAlone()
	w.asrun("export", "--out", "again.evidence")
	if status, _ := fetch(t, w.serve()); status != http.StatusOK || w.read(".asrun/ledger.db") != w.read("ledger.db") {
		t.Errorf("serve answered %d, or it or export changed the ledger", status)
	}

	w = releasedV1(t)
	w.withWAL(".asrun/ledger.db")
	w.readsLeaveAlone()
	w.asrun("reindex")
	w.asrun("verify", "--since", "seen.json")

	evidencetest.Must(0, os.RemoveAll(w.path(".asrun")))
	w.write(".asrun/ledger.db", "")
	if w.asrun("log"); w.read(".asrun/ledger.db") != "" {
		t.Error("reading gave an empty file its tables")
	}
}
