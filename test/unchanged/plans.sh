#!/bin/sh
# Usage: test/unchanged/plans.sh OLD_BUILD NEW_BUILD
# Shows the calls that two builds of the same kernels plan or launch differently. It needs no GPU.
set -eu
old=$(realpath "$1")
new=$(realpath "$2")
checkout=$(realpath "$(dirname "$0")/../..")
cuda=$(dirname "$(realpath "$(command -v nvcc)")")/..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

g++ -std=c++20 -O1 -c -I"$checkout/library/include" -I"$checkout/library" -I"$checkout/test" \
  -isystem "$cuda/include" "$checkout/test/unchanged/plans.cpp" \
  "$checkout/test/sanitized/made_up_gpus.cpp"
# The kernels' objects register themselves with a CUDA runtime, and the made-up GPUs have none.
for name in RegisterFatBinary RegisterFatBinaryEnd UnregisterFatBinary RegisterFunction; do
  echo "void __cuda$name(void) {}"
done | gcc -x c -c - -o registration.o

plans_of() {
  g++ ./*.o "$1/lib/libtilewright.a" -Wl,--gc-sections,--unresolved-symbols=ignore-all -no-pie -o plans
  ./plans
}
plans_of "$old" >old
plans_of "$new" >new
diff old new
echo "the same for $(wc -l <new) calls, of which $(grep -c TW_SUCCESS new) succeed"
