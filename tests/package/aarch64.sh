#!/usr/bin/env bash
# aarch64.sh BUILD: an object for another machine gives this one's answers.
source "$(dirname "$0")/common.sh"
command -v qemu-aarch64 && command -v aarch64-linux-gnu-gcc || exit 77
"$1/qbnc" build examples/sprinkler.qbn --inputs sky,sprinkler --outputs rain --target aarch64-linux-gnu -o lawn
aarch64-linux-gnu-gcc -static -I. examples/embedding/ahead_of_time.c lawn.o -lm -o lawn
check_programs "$1/qbnc" "qemu-aarch64 ./lawn"
