#!/bin/sh
# Usage: test/unchanged/plans.sh OLD_BUILD NEW_BUILD
# Shows the calls that two builds of the same kernels plan or launch differently. It needs no GPU.
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)
cuda=$(dirname "$(realpath "$(command -v nvcc)")")/..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

g++ -std=c++20 -O1 -c -I"$checkout/library/include" -I"$checkout/library" -I"$checkout/test" \
  -isystem "$cuda/include" "$checkout/test/unchanged/plans.cpp" \
  "$checkout/test/sanitized/made_up_gpus.cpp"
# The kernels' objects register themselves with a CUDA runtime, and the made-up GPUs have none.
for name in RegisterFatBinary RegisterFatBinaryEnd UnregisterFatBinary RegisterFunction RegisterVar; do
  echo "void __cuda$name(void) {}"
done | gcc -x c -c - -o registration.o

cd "$OLDPWD"
plans_of() {
  g++ "$work"/*.o "$1/lib/libtilewright.a" -Wl,--gc-sections -Wl,--unresolved-symbols=ignore-all \
    -no-pie -o "$work/plans"
  "$work/plans"
}
plans_of "$1" >"$work/old"
plans_of "$2" >"$work/new"
diff "$work/old" "$work/new"
echo "the same for $(wc -l <"$work/new") calls, of which $(grep -c TW_SUCCESS "$work/new") succeed"
