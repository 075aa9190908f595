# shellcheck shell=bash disable=SC2154
# Debian's pytest 7, and from conda-forge the newest with its wrappers, one with pytest-subtests, and a Python too old for the hook.
apt_install python3-pytest python3-venv make
python_env() { [ -x "$tools/$1/bin/python" ] || micromamba create -y -q -p "$tools/$1" -c conda-forge "${@:2}"; }
python_env python python=3.13 pytest=9.1.1 pytest-xdist=3.8.0 coverage=7.15.1 uv=0.12.21 poetry=2.5.1 django=6.0.3
python_env python-3.8 python=3.8 pytest=8.3.4 pytest-subtests=0.13.1
python_env python-2.7 python=2.7
export ASRUN_TEST_PYTHONS="$tools"
