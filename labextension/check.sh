#!/usr/bin/env bash
# Fails on a stale bundle, a type error or a lint finding.
set -euo pipefail
cd "$(dirname "$0")"

if [ "$(./sources-hash.sh)" != "$(cat ../nbparallel/_panel/bundles/sources.sha256)" ]; then
  echo "The panel's bundles are older than their sources. Run labextension/build.sh, and commit what it writes." >&2
  exit 1
fi
npm ci --ignore-scripts
npm run typecheck
npm run lint
