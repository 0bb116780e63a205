#!/bin/sh
# Usage: tune_model.sh BUILD FOLDER
# Makes, in FOLDER, a library with only the kernels that are best for examples/model on this GPU.
# BUILD holds the profiler, the examples and the kernels to choose from.
set -eu
build=${1:?the folder of a build is missing} folder=${2:?the folder for the result is missing}
mkdir -p "$folder"

echo "1. Record the model's products"
TILEWRIGHT_RECORD=$folder/model.csv "$build/examples/model"

echo "2. Tune them"
"$build/bin/tilewright-profiler" --workload "$folder/model.csv" --tune "$folder/model.json"

echo "3. Build the trimmed library"
python3 "$(dirname "$0")/../../configure.py" --tuned "$folder/model.json" --build-dir "$folder"
ninja -C "$folder" library

echo "4. Run the same program with it"
LD_LIBRARY_PATH=$folder/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$build/examples/model"
