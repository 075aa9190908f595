# shellcheck shell=bash
conda_install actionlint=1.7.12
