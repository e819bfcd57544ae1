/* Packing unmatched rows tightly: the row's number and width, then each cell's type, size and bytes. */
#include "residue.h"

#define MEMORY_FLOOR ((size_t)256 << 20)
#define MEMORY_PER_ROW 56
/* A cell's first byte has its type in the low bits, and above them its size, or this if four more bytes hold that. */
#define LONG_CELL 63U

struct row_head {
	uint32_t row;
	uint16_t width;
} __attribute__((packed));

size_t fl_residue_partitions(const comparison *c)
{
	size_t bytes = 0;
	for (size_t i = 0; i < 2; i++) {
		const struct profile *side = &c->sides[i];
		size_t overhead = sizeof(struct row_head) + 2 * sizeof(struct residue_row) + side->columns.count;
		bytes += c->unmatched[i] * (side->bytes / (side->rows + 1) + 1 + overhead);
	}
	return 1 + bytes / FL_MAX(MEMORY_FLOOR, MEMORY_PER_ROW * FL_MAX(c->sides[INTENDED].rows, c->sides[OBSERVED].rows));
}

uint64_t fl_key_hash(const comparison *c, const fl_table *table)
{
	uint64_t hash = 0;
	FL_EACH (column, c->key)
		hash = fl_mix(hash + fl_cell_hash(fl_table_cell(table, *column), true) + 1);
	return hash;
}

static void pack(fl_buf *bytes, const fl_table *table)
{
	size_t room = sizeof(struct row_head);
	for (size_t i = 0; i < table->width; i++)
		room += 1 + sizeof(uint32_t) + table->cells[i].size;
	char *to = fl_buf_reserve(bytes, room);
	struct row_head head = {(uint32_t)table->row, (uint16_t)table->width};
	memcpy(to, &head, sizeof(head));
	to += sizeof(head);
	for (size_t i = 0; i < table->width; i++) {
		struct cell cell = table->cells[i];
		*to++ = (char)(FL_MIN(cell.size, LONG_CELL) << 2 | cell.type);
		if (cell.size >= LONG_CELL) {
			memcpy(to, &cell.size, sizeof(cell.size));
			to += sizeof(cell.size);
		}
		if (cell.size)
			memcpy(to, cell.data, cell.size);
		to += cell.size;
	}
	fl_buf_resize(bytes, (size_t)(to - bytes->data));
}

uint32_t fl_residue_unpack(const struct residue *residue, const struct residue_row *row, struct cell *cells,
                           size_t width)
{
	const char *at = residue->bytes.data + row->offset;
	struct row_head head;
	memcpy(&head, at, sizeof(head));
	at += sizeof(head);
	for (size_t i = 0; i < width; i++) {
		unsigned first = i < head.width ? (unsigned char)*at++ : CELL_ABSENT;
		uint32_t size = first >> 2;
		if (size == LONG_CELL) {
			memcpy(&size, at, sizeof(size));
			at += sizeof(size);
		}
		cells[i] = (struct cell){at, size, first & 3};
		at += size;
	}
	return head.row;
}

static int compare_keys(const void *a, const void *b)
{
	const struct residue_row *x = a, *y = b;
	return x->key != y->key ? FL_ORDER(x->key, y->key) : FL_ORDER(x->offset, y->offset);
}

static void sort_bucket(struct residue_row *rows, size_t count)
{
	if (count > 32) {
		qsort(rows, count, sizeof(*rows), compare_keys);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct residue_row row = rows[i];
		size_t at = i;
		for (; at && rows[at - 1].key > row.key; at--)
			rows[at] = rows[at - 1];
		rows[at] = row;
	}
}

/* Hashes are spread evenly, so one pass into buckets of a few rows sorts them in linear time. */
static void sort_by_key(struct residue *residue)
{
	size_t count = residue->rows.count, buckets = count / 8 + 1;
	FL_AUTO_FREE uint32_t *ends = fl_alloc(buckets + 1, sizeof(*ends));
	FL_EACH (row, residue->rows)
		ends[1 + (((row->key >> 32) * buckets) >> 32)]++;
	for (size_t i = 1; i < buckets; i++)
		ends[i] += ends[i - 1];
	struct residue_row *sorted = fl_alloc(count + 1, sizeof(*sorted));
	FL_EACH (row, residue->rows)
		sorted[ends[((row->key >> 32) * buckets) >> 32]++] = *row;
	for (size_t i = 0, start = 0; i < buckets; start = ends[i++])
		sort_bucket(sorted + start, ends[i] - start);
	free(residue->rows.items);
	residue->rows.items = sorted;
	residue->rows.capacity = count + 1;
}

fl_error *fl_residue_load(struct residue *residue, const comparison *c, enum side side, size_t partition,
                          size_t partitions)
{
	residue->rows.count = residue->bytes.size = 0;
	FL_AUTO(fl_table) *table = NULL;
	FL_TRY(fl_table_open(&table, c->task, &c->sides[side].boundary));
	while (fl_table_next_with(table, c->states[side], c->sides[side].rows, ROW_UNMATCHED)) {
		uint64_t key = fl_key_hash(c, table);
		if ((((key & UINT32_MAX) * partitions) >> 32) != partition)
			continue;
		FL_PUSH(residue->rows, (struct residue_row){.key = key, .offset = residue->bytes.size});
		pack(&residue->bytes, table);
	}
	sort_by_key(residue);
	return fl_table_take_error(table);
}

void fl_residue_free(struct residue *residue)
{
	free(residue->rows.items);
	fl_buf_free(&residue->bytes);
}
