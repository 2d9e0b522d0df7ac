#!/usr/bin/env bash
# delivered.sh BUILD: the .deb, FetchContent and pip, each from a copy of the last commit that is gone
# by the time it is used. It builds everything twice more, so it is for releases and not for CI.
source "$(dirname "$0")/common.sh"
"$root/scripts/setup" ci
PATH=$root/build/tools/ci/bin:$PATH
cpack --config "$1/CPackConfig.cmake" -B deb >/dev/null
dpkg-deb --field deb/*.deb Depends | grep libantlr4-runtime
dpkg-deb --extract deb/*.deb unpacked
cmake -S examples/embedding -B from_deb -DCMAKE_PREFIX_PATH="$work/unpacked/usr" >/dev/null
cmake --build from_deb >/dev/null
check_stdlib unpacked/usr/bin/qbnc
check_programs unpacked/usr/bin/qbnc from_deb/{from_cpp,from_c,ahead_of_time}

git clone -q "$root" copy
git -C copy checkout -q -B main
cmake -S examples/embedding -B fetched -G Ninja -DQBN_GIT="file://$work/copy" >/dev/null
cmake --build fetched --parallel "$(nproc)" >/dev/null
cmake --install fetched --prefix prefix >/dev/null
python -m pip install -q --no-build-isolation --no-deps --target site "git+file://$work/copy"
rm -rf copy fetched/_deps/qbnc-src
check_stdlib prefix/bin/qbnc
check_programs prefix/bin/qbnc fetched/{from_cpp,from_c,ahead_of_time}
PYTHONPATH=site python -c 'import qbn; assert qbn.load("examples/parser.qbn").count() > 0'
echo "All delivered."
