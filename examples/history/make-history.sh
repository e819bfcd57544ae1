#!/bin/sh
# Makes a short git history in which one commit breaks a price calculation.
#
#     sh examples/history/make-history.sh /tmp/prices && cd /tmp/prices
#     faultline bisect --good v1.0 --hunks -- sh check.sh
#     faultline bisect -i --good v1.0            (judge each commit yourself)
set -eu

folder=${1:?usage: make-history.sh NEW-FOLDER}
mkdir "$folder"
cd "$folder"
git init -q

commit() {
	git add -A
	git -c user.name=example -c user.email=example@example.com -c commit.gpgSign=false commit -q --no-verify -m "$1"
}

edit() {
	sed "$1" price.sh >price.new
	mv price.new price.sh
}

add_items() {
	for item; do
		echo "$item" >>catalog.txt
		commit "Add ${item% *} to the catalog"
	done
}

cat >price.sh <<'END'
# Prices are in cents.
TAX=20

# gross NET
gross() {
	echo $(($1 + $1 * TAX / 100))
}

# discounted PRICE PERCENT
discounted() {
	[ "$2" -le 100 ] || return 1
	echo $(($1 * (100 - $2) / 100))
}

# total PRICE COUNT PERCENT
total() {
	gross "$(discounted $(($1 * $2)) "$3")"
}
END
cat >check.sh <<'END'
. ./price.sh
got=$(total 330 3 10)
[ "$got" = 1069 ] || { echo "error: three at 330 less 10% come to $got, not 1069"; exit 1; }
END
commit "Work out prices"
git tag v1.0

add_items "tea 330" "coffee 410" "cocoa 380" "honey 620" "oats 190" "rice 240"
edit 's/^TAX=20/TAX=20 # per cent/'
commit "Say what the tax rate is in"
add_items "flour 150" "salt 90"
edit 's|1 + .1 \* TAX / 100|1 * (100 + TAX) / 100|; s|\* (100 - \(.2\)) / 100|/ 100 * (100 - \1)|; s/in cents/in whole cents/'
commit "Tidy the price arithmetic"
add_items "pepper 270" "sugar 160" "beans 210" "lentils 230" "pasta 180" "olives 450"
