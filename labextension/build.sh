#!/usr/bin/env bash
# Builds the three hosts into nbparallel/_panel/bundles. Commit the result, so that pip needs no Node.
set -euo pipefail
cd "$(dirname "$0")"
[ -d node_modules ] || npm ci --ignore-scripts
PATH="$PWD/node_modules/.bin:$PATH"
out=../nbparallel/_panel/bundles
rm -rf "$out" build

bundle() {
  esbuild --bundle --format=esm --target=es2022 --loader:.css=text --loader:.svg=text --log-level=warning \
    --alias:jupyterlab-icons=./node_modules/@jupyterlab/ui-components/style/icons "$@"
}
bundle src/hosts/widget.ts src/hosts/page.ts --minify --outdir="$out"
# JupyterLab supplies its own packages. Only the icons are copied out of one.
bundle src/hosts/extension.ts --outfile=build/extension.js --external:@lumino/widgets '--external:@jupyterlab/*'
node node_modules/@jupyter/builder/lib/build-labextension.js \
  --core-package-file node_modules/@jupyterlab/core-meta/core.package.json .
rm -rf build "$out/lab/build_log.json"

{
  for package in preact anser; do
    printf '%s\n\n' "$package" && cat node_modules/$package/LICENSE && echo
  done
  printf "JupyterLab's icons\n\n" && cat node_modules/@jupyter/builder/LICENSE
} >"$out/THIRD_PARTY_LICENSES.txt"
./sources-hash.sh >"$out/sources.sha256"
