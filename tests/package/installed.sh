#!/usr/bin/env bash
# installed.sh BUILD: what `cmake --install` gives works from another prefix.
source "$(dirname "$0")/common.sh"
cmake --install "$1" --prefix first >/dev/null
mv first prefix
lib=$(dirname "$(find "$work/prefix" -name libqbn.so)")
check_stdlib prefix/bin/qbnc
cmake -S examples/embedding -B programs -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" -DCMAKE_C_FLAGS='-std=c99 -Wall -Wextra -pedantic -Werror' >/dev/null
cmake --build programs >/dev/null
read -ra flags < <(PKG_CONFIG_PATH=$lib/pkgconfig pkg-config --cflags --libs qbn)
cc examples/embedding/from_c.c "${flags[@]}" -Wl,-rpath,"$lib" -o by_pkg_config
check_programs prefix/bin/qbnc programs/{from_cpp,from_c,ahead_of_time} ./by_pkg_config

echo "The library exports only its own names, and the object needs only libc and libm."
[[ -z $(nm -D --defined-only -C "$lib/libqbn.so" | grep -v ' qbn_\| qbn::\|for qbn::Error') ]]
[[ -z $(nm -u programs/lawn.o | grep -vw 'malloc\|free\|floor\|memcpy\|memset') ]]

echo "It works beside another LLVM."
llvm=$(sed -n 's/^LLVM_DIR:PATH=//p' "$1/CMakeCache.txt")/../../libLLVM.so
[[ ! -e $llvm ]] || check_programs prefix/bin/qbnc "env LD_PRELOAD=$llvm programs/from_cpp"

grep -q '^\\fB\\-\\-query' prefix/share/man/man1/qbnc.1
source prefix/share/bash-completion/completions/qbnc
COMP_WORDS=(qbnc run m --method gi) COMP_CWORD=4 && _qbnc || true
[[ ${COMPREPLY[*]} == gibbs ]]
