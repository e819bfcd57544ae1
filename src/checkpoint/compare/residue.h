/* The rows of one side that hashing left unmatched, or one partition of them, in memory and sorted by key. */
#pragma once

#include "comparison.h"

struct residue_row {
	union {
		uint64_t key;
		double weight; /* among rows of one key: the size of its numbers, by which close rows are neighbours */
	};
	size_t offset; /* in `bytes` */
};

struct residue {
	FL_VEC(struct residue_row) rows;
	fl_buf bytes;
};

/* How many partitions keep the memory a row within bounds. It depends on the rows' width, not on their number. */
size_t fl_residue_partitions(const comparison *c);
FL_MUST_USE fl_error *fl_residue_load(struct residue *residue, const comparison *c, enum side side, size_t partition,
                                      size_t partitions);
void fl_residue_free(struct residue *residue);
/* Fills in a cell for each column of the schema, and returns the row's number. */
uint32_t fl_residue_unpack(const struct residue *residue, const struct residue_row *row, struct cell *cells,
                           size_t width);
uint64_t fl_key_hash(const comparison *c, const fl_table *table);
