#!/bin/sh
# Prints the C source that builds the given files into the program.
set -eu

echo '#include "faultline/base/embedded.h"'
number=0
for file in "$@"; do
	echo "static const char file_${number}[] ="
	od -An -v -to1 "$file" | sed 's/  */\\/g; s/\\$//; s/.*/"&"/'
	echo '"";'
	number=$((number + 1))
done

echo 'const struct fl_embedded_file fl_embedded_files[] = {'
number=0
for file in "$@"; do
	echo "{\"$file\", {file_$number, sizeof file_$number - 1}},"
	number=$((number + 1))
done
echo '{0}};'
