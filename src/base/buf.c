/* Growing buffers and lists of strings. */
#include <stdio.h>

#include "faultline/base/text.h"

char *fl_buf_reserve(fl_buf *buf, size_t extra)
{
	if (!buf->data || extra >= buf->capacity - buf->size) {
		buf->data = fl_grow(buf->data, &buf->capacity, FL_MAX(buf->size + extra + 1, 32), 1);
		buf->data[buf->size] = '\0';
	}
	return buf->data + buf->size;
}

void fl_buf_resize(fl_buf *buf, size_t size)
{
	fl_buf_reserve(buf, size > buf->size ? size - buf->size : 0);
	buf->size = size;
	buf->data[size] = '\0';
}

void fl_buf_add(fl_buf *buf, fl_span span)
{
	char *end = fl_buf_reserve(buf, span.size);
	if (span.size)
		memcpy(end, span.data, span.size);
	end[span.size] = '\0';
	buf->size += span.size;
}

void fl_buf_puts(fl_buf *buf, const char *text)
{
	fl_buf_add(buf, fl_span_of(text));
}

void fl_buf_putc(fl_buf *buf, char byte)
{
	fl_buf_add(buf, (fl_span){&byte, 1});
}

void fl_buf_vprintf(fl_buf *buf, const char *format, va_list arguments)
{
	va_list again;
	va_copy(again, arguments);
	char *end = fl_buf_reserve(buf, 0);
	size_t room = buf->capacity - buf->size;
	int size = vsnprintf(end, room, format, arguments);
	if (size > 0 && (size_t)size >= room)
		vsnprintf(fl_buf_reserve(buf, (size_t)size), (size_t)size + 1, format, again);
	va_end(again);
	fl_buf_resize(buf, buf->size + (size_t)FL_MAX(size, 0));
}

void fl_buf_printf(fl_buf *buf, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fl_buf_vprintf(buf, format, arguments);
	va_end(arguments);
}

bool fl_buf_add_replaced(fl_buf *buf, fl_span text, const char *what, const char *with)
{
	bool found = false;
	for (fl_span before; fl_span_cut(text, what, &before, &text); found = true) {
		fl_buf_add(buf, before);
		fl_buf_puts(buf, with);
	}
	fl_buf_add(buf, text);
	return found;
}

char *fl_buf_take(fl_buf *buf)
{
	fl_buf_reserve(buf, 0);
	char *text = buf->data;
	*buf = (fl_buf){0};
	return text;
}

void fl_buf_free(fl_buf *buf)
{
	free(buf->data);
	*buf = (fl_buf){0};
}

void fl_strings_take(fl_strings *list, char *text)
{
	FL_RESERVE(*list, list->count + 2);
	list->items[list->count++] = text;
	list->items[list->count] = NULL;
}

void fl_strings_add(fl_strings *list, const char *text)
{
	fl_strings_take(list, fl_strdup(text));
}

void fl_strings_extend(fl_strings *list, const char *const *texts)
{
	for (; texts && *texts; texts++)
		fl_strings_add(list, *texts);
}

bool fl_str_among(const char *text, const char *const *texts)
{
	while (texts && *texts && !fl_str_equal(*texts, text))
		texts++;
	return texts && *texts;
}

bool fl_strings_has(const fl_strings *list, const char *text)
{
	FL_EACH (item, *list) {
		if (fl_str_equal(*item, text))
			return true;
	}
	return false;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void fl_strings_sort(fl_strings *list)
{
	FL_SORT(*list, compare_strings);
}

void fl_strings_free(fl_strings *list)
{
	FL_EACH (item, *list)
		free(*item);
	free(list->items);
	*list = (fl_strings){0};
}
