/* Allocation that cannot fail, and the arena. */
#include "faultline/base/memory.h"

#include <stdio.h>

#include "faultline/base/text.h"

enum { FIRST_BLOCK = 1024, LARGEST_BLOCK = 256 * 1024 };

struct fl_arena_block {
	struct fl_arena_block *next;
	size_t used;
	size_t size;
	_Alignas(max_align_t) char bytes[];
};

/* Aborting, not exiting, lets the workbench's crash handler restore the terminal. */
static void *checked(void *memory)
{
	if (!memory) {
		fputs("faultline: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *fl_alloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *fl_realloc(void *items, size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total))
		checked(NULL);
	return checked(realloc(items, total ? total : 1));
}

char *fl_strdup(const char *text)
{
	return text ? checked(strdup(text)) : NULL;
}

char *fl_format(const char *format, ...)
{
	fl_buf text = {0};
	va_list arguments;
	va_start(arguments, format);
	fl_buf_vprintf(&text, format, arguments);
	va_end(arguments);
	return fl_buf_take(&text);
}

void *fl_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
	if (items && wanted <= *capacity)
		return items;
	*capacity = FL_MAX(FL_MAX(wanted, *capacity + *capacity / 2), 8);
	return fl_realloc(items, *capacity, size);
}

static char *carve(fl_arena *arena, size_t size, size_t alignment)
{
	struct fl_arena_block *block = arena->blocks;
	size_t start = block ? (block->used + alignment - 1) & ~(alignment - 1) : 0;
	if (!block || start > block->size || size > block->size - start) {
		size_t usual = block ? FL_MIN(block->size * 2, LARGEST_BLOCK) : FIRST_BLOCK;
		size_t room = FL_MAX(size, usual);
		block = checked(room < SIZE_MAX / 2 ? calloc(1, sizeof *block + room) : NULL);
		block->size = room;
		block->next = arena->blocks;
		arena->blocks = block;
		start = 0;
	}
	block->used = start + size;
	return block->bytes + start;
}

void *fl_arena_alloc(fl_arena *arena, size_t size)
{
	return carve(arena, size, _Alignof(max_align_t));
}

char *fl_arena_copy(fl_arena *arena, const void *bytes, size_t size)
{
	char *copy = carve(arena, size + 1, 1);
	if (size)
		memcpy(copy, bytes, size);
	return copy;
}

char *fl_arena_strdup(fl_arena *arena, const char *text)
{
	return text ? fl_arena_copy(arena, text, strlen(text)) : NULL;
}

char *fl_arena_format(fl_arena *arena, const char *format, ...)
{
	FL_SCOPED(fl_buf) text = {0};
	va_list arguments;
	va_start(arguments, format);
	fl_buf_vprintf(&text, format, arguments);
	va_end(arguments);
	return fl_arena_copy(arena, text.data, text.size);
}

void fl_arena_free(fl_arena *arena)
{
	while (arena->blocks) {
		struct fl_arena_block *block = arena->blocks;
		arena->blocks = block->next;
		free(block);
	}
}
