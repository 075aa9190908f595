// Package evidence holds asrun's nouns and their encoding: values, assertions,
// runs, log entries and the manifest. It has the one equality ([Equal]), the
// one verdict function ([Decide]), fingerprints, RUN selectors ([Select]) and
// [Source], which ledgers and archives implement. It does no I/O of its own.
//
// docs/formats.md specifies the bytes, for readers who want to write a
// verifier without this package.
package evidence
