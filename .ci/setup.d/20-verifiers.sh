# shellcheck shell=bash disable=SC2154
# Other people's tools, which must accept what asrun signs.
apt_install jq openssl sqlite3
conda_install cosign=3.0.4
[ -x "$tools/bin/timestamp-server" ] ||
	GOBIN="$tools/bin" go install github.com/sigstore/timestamp-authority/v2/cmd/timestamp-server@v2.1.3
