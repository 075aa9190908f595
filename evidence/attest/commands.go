package attest

import "fmt"

// CosignCommand returns the shell command that checks a bundle with cosign,
// offline. The arguments are paths that need no quoting, and predicate is
// [RunPredicate] or [ManifestPredicate]. cosign checks the signature and the
// subject's digest; it says "Verified OK" for a run that failed, too.
func CosignCommand(key, bundle, subject, predicate string) string {
	return fmt.Sprintf(`cosign verify-blob-attestation --key %s --insecure-ignore-tlog \
  --type %s \
  --bundle %s \
  %s`, key, predicate, bundle, subject)
}

// OpenSSLCommands returns shell commands that check what [CosignCommand] does
// with openssl and jq alone. They exit 0 only if both checks hold, and leave
// statement.json and signature.der in the working folder.
func OpenSSLCommands(key, bundle, subject string) string {
	return fmt.Sprintf(`bundle=%s
subject=%s
jq -r .dsseEnvelope.payload $bundle | openssl base64 -d -A > statement.json &&
jq -r '.dsseEnvelope.signatures[0].sig' $bundle | openssl base64 -d -A > signature.der &&
{ printf 'DSSEv1 28 application/vnd.in-toto+json %%d ' $(wc -c < statement.json); cat statement.json; } |
  openssl dgst -sha256 -verify %s -signature signature.der &&
jq -e --arg got "$(openssl dgst -sha256 -r $subject | cut -c1-64)" \
  '.subject[0].digest.sha256 == $got' statement.json`, bundle, subject, key)
}
