# Node.js 22 with npm and corepack.
extends: base
conda:
  node22: [nodejs=22]
scripts:
  - scripts/node.sh
checks:
  - {run: node --version, prints: v22.}
  - {run: node22 --version, prints: v22.}
  - npm --version
  - npx --version
  - corepack --version
