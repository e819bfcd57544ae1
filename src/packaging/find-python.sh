#!/bin/sh
# Prints the first python3 on PATH that has pytest, preferring one that also has all that our tests use.
IFS=:
for modules in 'pytest xdist pytest_cov jsonschema' pytest; do
	for folder in $PATH /usr/bin; do
		if "$folder/python3" -c 'import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1].split())))' \
			"$modules" 2>/dev/null; then
			echo "$folder/python3"
			exit
		fi
	done
done
echo python3
