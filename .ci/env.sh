# shellcheck shell=bash
# Sourced from the repository's top. It gives the scripts in setup.d, and
# `make bench`, a place to install programs and ways to install them.
tools="$PWD/.ci/tools"
mkdir -p "$tools/bin"
export PATH="$tools/bin:$PATH" CGO_ENABLED=0

exit_commands=()
# at_exit COMMAND runs COMMAND when the script ends, the latest first.
at_exit() { exit_commands=("$1" "${exit_commands[@]}"); }
run_exit_commands() { for command in "${exit_commands[@]}"; do eval "$command" || true; done; }
trap run_exit_commands EXIT

apt_updated=
# apt_install PACKAGE... installs those of Debian's packages that are missing.
apt_install() {
	[ -n "$apt_updated" ] || apt-get update -qq
	apt_updated=1
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-upgrade "$@" >/dev/null
}

# conda_install PACKAGE[=VERSION]... installs each from conda-forge, and puts
# the program of the same name on PATH.
conda_install() {
	local spec name
	for spec; do
		name=${spec%%=*}
		[ -x "$tools/conda/${spec/=/-}/bin/$name" ] ||
			micromamba create -y -q -p "$tools/conda/${spec/=/-}" -c conda-forge "$spec"
		ln -sf "$tools/conda/${spec/=/-}/bin/$name" "$tools/bin/$name"
	done
}
