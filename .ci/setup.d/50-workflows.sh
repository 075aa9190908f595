# shellcheck shell=bash
conda_install actionlint=1.7.12 check-jsonschema=0.35.0
