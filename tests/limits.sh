#!/usr/bin/env bash
# limits.sh BUILD: each limit of docs/limits.md from both sides, under a cap on memory and time, and what
# happens when output cannot go on.
qbnc=$1/qbnc
source "$(dirname "$0")/package/common.sh"
# The largest models within the limits take 7 GB.
(($(awk '/MemAvailable/ { print $2 }' /proc/meminfo) > 10000000)) || exit 77
ulimit -v 9000000

# expect STATUS TEXT ARGUMENTS...: the text is part of what it prints.
expect() {
  local status=0
  timeout 40 "$qbnc" "${@:3}" --threads 1 >out 2>&1 || status=$?
  [[ $status == "$1" ]] && grep -q -- "$2" out && return
  echo "qbnc ${*:3} gave status $status, not $1 with '$2':" && head -c 600 out && exit 1
}

# both MODEL N LIMIT: it loads with n = N, and not with one more.
both() {
  echo "param n = 1; $1" >m.qbn
  expect 0 '' run m.qbn -D "n=$2" --emit graph
  expect 4 "past the limit of $3" run m.qbn -D "n=$(($2 + 1))" --emit graph
}

tiny='node tiny: bool ~ any'
both "$tiny; let all = len([0 for i in 1..n])" 10000000 '10000000 items'
both "$tiny; node x: {0, 1} = len(1..n * 4503599627370496) * 0" 2 9007199254740992
both "$tiny; function f(k) = if k == 0 then tiny else f(k - 1) == (tiny || y); node y: bool ~ any; let deep = f(n)" 998 '3000 nested'

echo 'param n = 1; for i in 1..n { node x[i]: bool ~ 0.5 }' >m.qbn
expect 0 'no assertions' test m.qbn -D n=2000000
expect 4 '2000000 nodes' check m.qbn -D n=2000001

echo 'param n = 1; type T = 1..1000000; for i in 1..n { node x[i]: T ~ uniform }' >m.qbn
expect 0 'no assertions' test m.qbn -D n=100
expect 4 'cells in all tables' test m.qbn -D n=401
expect 4 'steps to build' test m.qbn -D n=100000
echo 'param n = 1; for i in 1..n { node x[i]: i..i + 999999 = i }' >m.qbn
expect 0 'no assertions' test m.qbn -D n=3
expect 4 'states in all types' test m.qbn -D n=100000

echo 'param n = 1; for i in 1..n { node p[i]: bool ~ any }; node y: bool ~ sum(p) / n' >m.qbn
expect 0 'no assertions' test m.qbn -D n=18
expect 4 '100000000 cells' test m.qbn -D n=26
{
  echo 'network n {}'
  for i in {1..124}; do echo "variable v$i { type discrete [2] { a, b }; }"; done
  for i in {1..24}; do echo "probability (v$i) { table 0.5, 0.5; }"; done
  for i in {25..124}; do echo "probability (v$i | $(seq -s, -f 'v%g' 24)) { default 0.5, 0.5; }"; done
} >wide.bif
expect 4 'cells in all tables' test wide.bif
{ echo 'states: 3000 actions: 1 observations: 1'; printf 'T: * uniform\n%.0s' {1..50}; } >stars.pomdp
expect 4 'cells that entries set' test stars.pomdp

pair='node a: bool ~ any; node b: bool ~ any'
both "$pair; function f(k, e) = if k == 0 then e else f(k - 1, e == b); let deep = f(n, a)" 999 '1000 levels'
both "$pair; function f(k, e) = if k == 0 then e else f(k - 1, e == e); let vast = f(n, a == b)" 21 '10000000 terms'
both "$pair; function f(k, d) = if k == 0 then d else f(k - 1, if a then d else d); let vast = f(n, uniform)" 22 '10000000 terms'
echo 'param n = 1; node k: 1..n ~ any; for i in 1..n { node x[i]: bool ~ any }; observe x[k]' >m.qbn
expect 0 'no assertions' test m.qbn -D n=2000
expect 4 'cells in the tests' test m.qbn -D n=20001

agent='agent { action: a, sensors: [], goal: x == 1, horizon: 2 }'
echo "param n = 1; param k = 2; node a: 1..k ~ uniform; node y: bool = prev y initially true; node x: 0..n - 1 = (prev x + a) % 2 initially 0; $agent" >m.dbn
expect 0 'action' run m.dbn --query plan --method exact -D n=500000
expect 4 "states of an agent's world" run m.dbn --query plan --method exact -D n=500001
expect 4 'pairs of a state and an action' run m.dbn --query plan --method exact -D n=5000 -D k=5001
expect 0 '^1000000,' run examples/umbrella.dbn --query viterbi --steps 1e6 --format csv
expect 4 '500000000 steps' run examples/umbrella.dbn --query viterbi --steps 500000001

for i in {1..65}; do echo "import \"i$((i + 1)).qbn\"" >"i$i.qbn"; done
echo "$tiny" >i66.qbn
expect 0 '1 node' check i2.qbn
expect 4 '64 nested imports' check i1.qbn

head -c 64M /dev/zero | tr '\0' ' ' | gzip -1 >blank.gz
{ echo 'network n {} variable v { type discrete [1] { a }; } probability (v) { table 1; }' | gzip; cat blank.gz; } >large.bif.gz
expect 0 'no assertions' test large.bif.gz
for i in {1..16}; do cat blank.gz; done >>large.bif.gz
expect 4 '1073741824 bytes' test large.bif.gz
{ printf 'sky\nsunny'; head -c 60M /dev/zero | tr '\0' ' '; } >long.csv
expect 0 'log evidence' run examples/sprinkler.qbn --data long.csv
{ printf 'sky\nsunny' | gzip; cat blank.gz blank.gz blank.gz; } >long.csv.gz
expect 4 '67108864 bytes' run examples/sprinkler.qbn --data long.csv.gz

echo 'param n = 1; for i in 1..n { for j in 1..n { node x[i, j]: bool ~ if i > 1 && j > 1 then 0.2 + 0.3 * (x[i-1, j] + x[i, j-1]) else 0.5 } }' >m.qbn
expect 0 'log evidence' run m.qbn -D n=12 --memory 10M
expect 4 'that --memory allows' run m.qbn -D n=60

echo 'A full disk is an error, and leaves the old file whole.'
"$qbnc" run examples/sprinkler.qbn 2>out >/dev/full && exit 1
grep -q 'No space left' out
echo old >kept.qbn
(trap '' XFSZ; ulimit -f 1; expect 1 'cannot write kept.qbn' convert examples/umbrella.dbn --steps 100 -o kept.qbn)
[[ $(cat kept.qbn*) == old ]]

echo 'A closed pipe ends quietly, and Ctrl-C at once.'
endless=(run examples/sprinkler.qbn --query samples --samples 1e15)
{ timeout 10 "$qbnc" "${endless[@]}" 2>out || [[ $? == 141 ]]; } | head -n 1 >/dev/null
[[ ! -s out ]]
timeout --preserve-status -s INT -k 2 0.2 "$qbnc" "${endless[@]}" >/dev/null || [[ $? == 130 ]]
