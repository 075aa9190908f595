# shellcheck shell=bash
# A linker for the tests of cargo test, and gotestsum. Rust is the machine's own, from rustup.
apt_install gcc gotestsum
command -v rustup >/dev/null || export PATH="$PATH:$HOME/.cargo/bin"
