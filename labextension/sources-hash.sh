#!/usr/bin/env bash
# Prints a hash of all that the bundles are made from. The bundles themselves differ from machine to machine.
set -euo pipefail
cd "$(dirname "$0")"
find src build.sh package.json package-lock.json tsconfig.json -type f ! -name '.*' | LC_ALL=C sort |
  xargs shasum -a 256 | shasum -a 256 | cut -d ' ' -f 1
