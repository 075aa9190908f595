// Package runner carries out fixtures: it reads them, runs a variant's code in a
// sandbox once for each assertion, and judges what came back.
//
// The road is [Parse], [Fixture.Job], [Job.Run]. The code gets only its own files
// and an assertion's input. Expected values and the comparison stay in this
// process. The package touches no ledger and no git: it takes an fs.FS and
// returns raw harness JSON.
package runner
