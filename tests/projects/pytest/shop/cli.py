import sys

from shop.fees import quote

print(quote(sys.argv[1], int(sys.argv[2])).cents)
