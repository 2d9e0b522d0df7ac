# Sourced by the tests in this folder. They work in a folder of their own, with a copy of the examples.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/examples" "$work"
cd "$work"

# Each command after the first, which is qbnc, must print the command line's answers.
check_programs() {
  printf 'sky\nsunny\ncloudy\n' | "$1" run examples/sprinkler.qbn --data - --keep sky --only rain --format csv |
    awk -F, 'NR > 1 { printf "%s %.6f\n", $2, $4 }' >expected
  [[ $(wc -l <expected) == 2 ]]
  for program in "${@:2}"; do $program examples/sprinkler.qbn | diff expected -; done
}

check_stdlib() { "$1" run examples/parser.qbn --query count | grep -q '^count  [1-9]'; }
