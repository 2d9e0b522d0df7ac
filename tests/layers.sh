#!/usr/bin/env bash
# Fails if a file includes a header of a layer that its own may not use. docs/architecture.md has the table.
set -euo pipefail
cd "$(dirname "$0")/.."

# may FOLDER PATTERN: what the folder may include, besides itself and the public headers.
may() {
  if grep -rnE --include='*.h' --include='*.cpp' '#include +["<](compiler|runtime|\.\.)/' "$1" | grep -vE "#include \"($1/|$2)"; then
    echo "$1 may not include these" >&2
    failed=1
  fi
}

support='compiler/support/'
ir="$support|compiler/ir/"
infer="$ir|compiler/infer/|compiler/codegen/|runtime/"
may runtime '$^'
may compiler/include '$^'
may compiler/support '$^'
may compiler/ir "$support"
may compiler/codegen "$support|runtime/"
may compiler/infer/logic "$ir|runtime/"
may compiler/front "$ir|compiler/infer/logic/|runtime/(interrupt|memory).h"
may compiler/infer "$infer"
may compiler/learn "$infer|compiler/front/"
may compiler/driver "$infer|compiler/front/|compiler/learn/"
may compiler/apps/cli "$support"
may compiler/apps/c "$support"
may python "$support"
exit "${failed:-0}"
