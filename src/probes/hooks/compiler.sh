#!/bin/sh
# Stands in for cc, c++, gcc, g++, clang and clang++: adds the coverage hooks, and links their runtime.
set -eu
here=$(dirname "$0")

# The real compiler is the one on the PATH without this folder.
PATH=$(printf '%s\n' "$PATH" | tr ':' '\n' | grep -vxF "$here" | paste -sd: -)
compiler=$(basename "$0")

links=yes
inputs=no
for argument in "$@"; do
	case $argument in
	-E | -M | -MM | --version | -print-* | -dump*) exec "$compiler" "$@" ;;
	-c | -S | -r | -fsyntax-only) links=no ;;
	-*) ;;
	*) inputs=yes ;;
	esac
done
[ $inputs = yes ] || exec "$compiler" "$@"

set -- "$@" -O0 -g -U_FORTIFY_SOURCE -fno-omit-frame-pointer -fno-lto -w
case $("$compiler" --version) in
*clang*) set -- "$@" -fsanitize-coverage=trace-pc-guard,trace-cmp,no-prune -fno-sanitize-link-runtime ;;
*) set -- "$@" -fsanitize-coverage=trace-pc,trace-cmp ;;
esac
[ $links = no ] || set -- "$@" -x none "$here/hooks.o" -ldl
exec "$compiler" "$@"
