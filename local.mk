CC = ccache gcc
CFLAGS = -O1 -g1
LDFLAGS = -fuse-ld=mold
WERROR = 1
