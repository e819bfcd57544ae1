/*
 * Loggers that write an exception as JSON objects rather than as text. Each is spelled out as its runtime would have
 * printed it, for the dialects to read.
 */
#include "faultline/base/json_scan.h"
#include "scanner.h"

static fl_span member(fl_span object, const char *key)
{
	struct fl_scan_value value;
	return fl_scan_find(object, key, &value) && value.type != FL_SCAN_NULL ? value.text : NO_TEXT;
}

/* Appends `before`, then a member's text. */
static void add_member(fl_buf *out, const char *before, fl_span object, const char *key)
{
	fl_buf_puts(out, before);
	fl_buf_add_unescaped(out, member(object, key));
}

/* Calls `add` for each element of an array member. */
static void add_each(fl_buf *out, fl_span object, const char *key, void (*add)(fl_buf *out, fl_span element))
{
	fl_scan scan;
	if (fl_scan_open(&scan, member(object, key)))
		for (struct fl_scan_value element; fl_scan_element(&scan, &element);)
			add(out, element.text);
}

static void add_php_frame(fl_buf *out, fl_span place)
{
	size_t colon = fl_span_rfind(place, ":");
	if (colon == FL_NONE)
		return;
	fl_buf_puts(out, "#0 ");
	fl_buf_add_unescaped(out, fl_span_head(place, colon));
	fl_buf_printf(out, "(%.*s): \n", FL_SPAN_ARG(fl_span_from(place, colon + 1)));
}

/* Monolog's JsonFormatter. */
static void add_monolog(fl_buf *out, fl_span exception)
{
	for (const char *lead = "[object] ("; member(exception, "class").size; exception = member(exception, "previous")) {
		add_member(out, lead, exception, "class");
		add_member(out, "(code: 0): ", exception, "message");
		add_member(out, " at ", exception, "file");
		fl_buf_puts(out, ")\n[stacktrace]\n");
		add_each(out, exception, "trace", add_php_frame);
		fl_buf_puts(out, "#0 {main}\n");
		lead = "[previous exception] [object] (";
	}
}

static void add_java_frame(fl_buf *out, fl_span frame)
{
	add_member(out, "\tat ", frame, "class");
	add_member(out, ".", frame, "method");
	if (member(frame, "file").size) {
		add_member(out, "(", frame, "file");
		add_member(out, ":", frame, "line");
	} else {
		fl_buf_puts(out, "(Unknown Source");
	}
	fl_buf_puts(out, ")\n");
}

/* Log4j's JsonLayout. */
static void add_log4j(fl_buf *out, fl_span thrown)
{
	for (const char *lead = ""; member(thrown, "name").size; thrown = member(thrown, "cause")) {
		add_member(out, lead, thrown, "name");
		add_member(out, ": ", thrown, "message");
		fl_buf_putc(out, '\n');
		add_each(out, thrown, "extendedStackTrace", add_java_frame);
		fl_span shared = member(thrown, "commonElementCount");
		if (number_of(shared))
			fl_buf_printf(out, "\t... %u more\n", number_of(shared));
		lead = "Caused by: ";
	}
}

static void add_python_frame(fl_buf *out, fl_span frame)
{
	add_member(out, "  File \"", frame, "filename");
	add_member(out, "\", line ", frame, "lineno");
	add_member(out, ", in ", frame, "name");
	fl_buf_putc(out, '\n');
}

/* structlog's dict_tracebacks, which lists the outermost exception first. */
static void add_structlog(fl_buf *out, fl_span list)
{
	FL_AUTO_VEC FL_VEC(fl_span) chain = {0};
	fl_scan scan;
	if (fl_span_starts(list, "[") && fl_scan_open(&scan, list))
		for (struct fl_scan_value element; fl_scan_element(&scan, &element);)
			FL_PUSH(chain, element.text);
	for (size_t i = chain.count; i-- > 0 && member(chain.items[i], "exc_type").size;) {
		fl_buf_puts(out, "Traceback (most recent call last):\n");
		add_each(out, chain.items[i], "frames", add_python_frame);
		add_member(out, "", chain.items[i], "exc_type");
		add_member(out, ": ", chain.items[i], "exc_value");
		bool is_cause = fl_span_is(member(chain.items[i], "is_cause"), "true");
		fl_buf_puts(out, !i         ? "\n"
		                 : is_cause ? "\nThe above exception was the direct cause of the following exception:\n"
		                            : "\nDuring handling of the above exception, another exception occurred:\n");
	}
}

bool spell_out_exception(fl_span record, fl_buf *out)
{
	record = fl_span_from(record, fl_span_find(fl_span_head(record, 200), "{\""));
	if (!fl_span_starts(record, "{"))
		return false;
	add_monolog(out, member(member(record, "context"), "exception"));
	add_log4j(out, member(record, "thrown"));
	add_structlog(out, member(record, "exception"));
	return out->size > 0;
}
