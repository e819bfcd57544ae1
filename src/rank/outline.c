/* Scans source text for statements and functions. It is no parser: a wrong guess costs a name or a grouping. */
#include "outline.h"

#include "faultline/base/bytes.h"

/* Deeper blocks share one scope. */
#define DEPTH_LIMIT 256
/* Only this much of a statement, or of what comes before a brace, is looked at. */
#define HEADING_LIMIT 2000
/* Each name repeats those of the blocks around it, as in "Cart.total". Past either size, it stands alone. */
#define PREFIX_LIMIT 2000
#define ALL_PREFIXES_LIMIT ((size_t)16 << 20)

struct syntax {
	bool indented;          /* also: comments start with # */
	bool short_apostrophes; /* '…' holds one character, and a lone ' is a lifetime or a digit separator */
};

static bool is_name_byte(char byte)
{
	return fl_is_alnum(byte) || byte == '_' || byte == '$' || (unsigned char)byte >= 0x80;
}

bool fl_next_identifier(fl_span *rest, fl_span *identifier)
{
	size_t start = 0;
	while (start < rest->size && !is_name_byte(rest->data[start]))
		start++;
	size_t end = start;
	while (end < rest->size && is_name_byte(rest->data[end]))
		end++;
	*identifier = fl_span_from(fl_span_head(*rest, end), start);
	*rest = fl_span_from(*rest, end);
	return end > start;
}

static struct syntax syntax_of(const char *path)
{
	return (struct syntax){
		.indented = fl_pattern_match(FL_PATTERN("\\.(py[iwx]?|rb)$"), fl_span_of(path), NULL, 0),
		.short_apostrophes = !fl_pattern_match(FL_PATTERN("\\.(py[iwx]?|rb|php|[cm]?[jt]sx?|vue|groovy|dart)$"),
	                                           fl_span_of(path), NULL, 0),
	};
}

/* The size of the text up to and including `closer`, searched from `start`; all of it if there is none. */
static size_t size_through(fl_span text, size_t start, const char *closer, bool escapes, bool one_line)
{
	for (size_t at = start; at < text.size; at++) {
		if (escapes && text.data[at] == '\\')
			at += fl_span_starts(fl_span_from(text, at), "\\\r\n") ? 2 : 1;
		else if (fl_span_starts(fl_span_from(text, at), closer))
			return at + strlen(closer);
		else if (one_line && text.data[at] == '\n')
			return at;
	}
	return text.size;
}

static size_t comment_size(fl_span text, struct syntax syntax)
{
	if (syntax.indented ? text.data[0] == '#' : fl_span_starts(text, "//") || text.data[0] == '#')
		return size_through(text, 1, "\n", !syntax.indented && text.data[0] == '#', false);
	return !syntax.indented && fl_span_starts(text, "/*") ? size_through(text, 2, "*/", false, false) : 0;
}

static size_t string_size(fl_span text, struct syntax syntax)
{
	char quote[] = {text.data[0], text.data[0], text.data[0], '\0'};
	if (quote[0] == '`')
		return size_through(text, 1, "`", !syntax.short_apostrophes, false);
	if (quote[0] != '"' && quote[0] != '\'')
		return 0;
	if (fl_span_starts(text, quote))
		return size_through(text, 3, quote, true, false);
	if (quote[0] == '\'' && syntax.short_apostrophes &&
	    (text.size < 3 || (text.data[1] != '\\' && text.data[2] != '\'')))
		return 0;
	return size_through(text, 1, quote + 2, true, true);
}

/* A copy in which comments are spaces and strings are runs of quotes. A line break inside a string becomes \f. */
static char *bare_code(fl_span source, struct syntax syntax)
{
	char *code = fl_alloc(source.size + 1, 1);
	for (size_t at = 0; at < source.size;) {
		fl_span rest = fl_span_from(source, at);
		bool private_member = rest.data[0] == '#' && !syntax.indented && at && source.data[at - 1] != '\n';
		size_t comment = private_member ? 0 : comment_size(rest, syntax);
		size_t hidden = comment ? comment : string_size(rest, syntax);
		for (size_t end = at + hidden; at < end; at++)
			code[at] = (char)(source.data[at] == '\n' ? (comment ? '\n' : '\f') : (comment ? ' ' : '"'));
		if (!hidden) {
			code[at] = (char)(source.data[at] == '\f' || !source.data[at] ? ' ' : source.data[at]);
			at++;
		}
	}
	return code;
}

static enum fl_statement_kind kind_of(fl_span code)
{
	code = fl_span_trim(fl_span_head(code, HEADING_LIMIT));
	if (fl_pattern_match(
			FL_PATTERN("^(?:[\\s{}()\\[\\];,:]|(?:else|try|finally|do|end|pass|break|continue|default|return)\\b)*+$"
	                   "|^(?:(?:async\\s+)?def|class|import|from|except|global|nonlocal)\\b(?!\\s*[=.(])"
	                   "|^@|^\\}?\\s*catch\\b"),
			code, NULL, 0))
		return FL_STATEMENT_CONTROL;
	bool raises = fl_pattern_match(FL_PATTERN("^(?:raise|throw|panic)\\b"), code, NULL, 0);
	return raises ? FL_STATEMENT_RAISE : FL_STATEMENT_PLAIN;
}

/* A scan in progress. */
struct scan {
	fl_outline *outline;
	fl_span source;
	const char *code; /* the bare code, at the same offsets as the source */
	struct scope {
		size_t indent;      /* or, between braces, the brackets that were open outside */
		const char *prefix; /* the name of the class or function that it is, or is in */
		const char *function;
		uint32_t function_line;
		bool in_list;
	} scopes[DEPTH_LIMIT];
	size_t depth; /* scopes[0] is the file */
	size_t prefix_bytes;
};

static struct fl_outline_line *line_at(const struct scan *scan, uint32_t line)
{
	return &scan->outline->lines.items[line - 1];
}

static fl_span code_of(const struct scan *scan, uint32_t first, uint32_t last)
{
	const char *start = line_at(scan, first)->text.data;
	fl_span end = line_at(scan, last)->text;
	return (fl_span){scan->code + (start - scan->source.data), (size_t)(end.data + end.size - start)};
}

static struct scope *innermost(struct scan *scan)
{
	return &scan->scopes[FL_MIN(scan->depth, DEPTH_LIMIT - 1)];
}

static const char *qualified(struct scan *scan, const char *prefix, fl_span name)
{
	size_t size = fl_span_of(prefix).size;
	if (!size || size >= PREFIX_LIMIT || scan->prefix_bytes >= ALL_PREFIXES_LIMIT)
		return fl_arena_copy(&scan->outline->arena, name.data, name.size);
	scan->prefix_bytes += size;
	return fl_arena_format(&scan->outline->arena, "%s.%.*s", prefix, FL_SPAN_ARG(name));
}

/* Opens a block, which may be that of a class or function with the given name. */
static struct scope *enter(struct scan *scan, uint32_t line, fl_span name, bool is_function)
{
	struct scope scope = *innermost(scan);
	scope.in_list = false;
	if (name.size)
		scope.prefix = qualified(scan, scope.prefix, name);
	if (is_function) {
		scope.function = scope.prefix;
		scope.function_line = line;
	}
	scan->depth++;
	*innermost(scan) = scope;
	return innermost(scan);
}

static void record(struct scan *scan, uint32_t first, uint32_t last, enum fl_statement_kind kind)
{
	const struct scope *scope = innermost(scan);
	bool has_string = fl_span_has(code_of(scan, first, last), "\"");
	for (uint32_t line = first; line <= last; line++) {
		struct fl_outline_line *entry = line_at(scan, line);
		*entry =
			(struct fl_outline_line){entry->text, first, last, scope->function_line, scope->function, kind, has_string};
	}
}

/* The line on which the statement that starts at `first` ends, by brackets, strings and backslashes. */
static uint32_t logical_end(const struct scan *scan, uint32_t first)
{
	size_t open = 0;
	uint32_t line = first;
	for (; line < scan->outline->lines.count; line++) {
		fl_span code = code_of(scan, line, line);
		for (size_t at = 0; at < code.size; at++) {
			open += fl_is_one_of(code.data[at], "([{");
			open -= open && fl_is_one_of(code.data[at], ")]}");
		}
		const char *line_break = code_of(scan, line + 1, line + 1).data - 1;
		if (!open && *line_break != '\f' && !fl_span_ends(code, "\\"))
			break;
	}
	return line;
}

static void scan_indented_statement(struct scan *scan, uint32_t first, uint32_t last)
{
	fl_span code = code_of(scan, first, last);
	fl_span words = fl_span_trim(code);
	if (!words.size) {
		record(scan, first, last, FL_STATEMENT_CONTROL);
		return;
	}
	size_t indent = (size_t)(words.data - code.data);
	while (scan->depth && innermost(scan)->indent >= indent)
		scan->depth--;
	enum fl_statement_kind kind = kind_of(words);
	if (!innermost(scan)->function && fl_pattern_match(FL_PATTERN("^\\w+\\s*(?::[^=]+)?=[^=]"), words, NULL, 0))
		kind = FL_STATEMENT_DEFINITION;
	fl_span heading[3] = {0};
	fl_pattern_match(FL_PATTERN("^(?:(?:async\\s+)?(def)|class|module)\\s+(?:self\\.)?([\\w\\x80-\\xff]{1,200}[?!]?)"),
	                 words, heading, 3);
	if (heading[1].size && !fl_span_ends(words, ":") && fl_span_has(words, "):"))
		kind = FL_STATEMENT_PLAIN; /* the body is on the same line */
	enter(scan, first, heading[2], heading[1].size)->indent = indent;
	record(scan, first, last, kind);
}

static void scan_indented(struct scan *scan)
{
	for (uint32_t first = 1; first <= scan->outline->lines.count;) {
		uint32_t last = logical_end(scan, first);
		scan_indented_statement(scan, first, last);
		first = last + 1;
	}
}

/* The name of the function whose body follows `heading`, or an empty span. */
static fl_span function_name(fl_span heading)
{
	const fl_pattern *const forms[] = {
		FL_PATTERN("\\b(?:func\\s*(?:\\([^()]*\\)\\s*)?|(?:fn|fun|function\\s*\\*?)\\s+)([\\w$]+)\\s*[(<\\[]"),
		FL_PATTERN(
			"([\\w$]+)\\s*(?::[^=()]+)?(?::=|[=:])\\s*(?:async\\s*)?(?:func(?:tion)?\\b|(?:\\((?:[^()]|\\([^()]*\\))*\\)"
			"[^()=]*|[\\w$]+\\s*)=>\\s*$)"),
		FL_PATTERN(
			"^(?:\\s*@\\w+(?:\\([^()]*\\))?)*+(?!\\s*(?:if|else|for|while|switch|catch|match|return|do|try)\\b)"
			"[^()=]*?(?<![\\w$.:~])(?<!new )(?!(?:function|func|synchronized|if|for|while|switch)\\b)"
			"((?:\\w+::)*~?[\\w$]+(?:(?<=operator)[^\\w\\s(]+)?)\\s*(?:<[^()]*>)?(\\((?:[^()]++|(?2))*\\))(?!\\s*[.=])"),
	};
	fl_span groups[2];
	for (size_t form = 0; form < FL_COUNT(forms); form++)
		if (fl_pattern_match(forms[form], heading, groups, 2))
			return groups[1];
	return FL_SPAN("");
}

/* Opens the block that follows `heading`, which ends on `line`. True if it is a function's. */
static bool enter_block(struct scan *scan, fl_span heading, uint32_t line)
{
	heading = fl_span_from(heading, heading.size > HEADING_LIMIT ? heading.size - HEADING_LIMIT : 0);
	fl_span type[2] = {0};
	fl_span name = function_name(heading);
	/* Inside a function, `name(…) {` is a macro's loop or a lambda's call, unless a keyword or an arrow says more. */
	if (innermost(scan)->function &&
	    !fl_pattern_match(FL_PATTERN("\\b(?:func|fn|fun|function|public|private)\\b|=>"), heading, NULL, 0))
		name.size = 0;
	if (!name.size)
		fl_pattern_match(
			FL_PATTERN("\\b(?:class|struct|interface|trait|impl(?:<[^{]*?>)?(?:\\s[^{]*\\bfor)?)\\s+([\\w$]+)"),
			heading, type, 2);
	uint32_t first = line;
	while (name.size && first > 1 && code_of(scan, first, first).data > name.data)
		first--;
	enter(scan, first, name.size ? name : type[1], name.size);
	for (; name.size && first <= line; first++) {
		line_at(scan, first)->function = innermost(scan)->function;
		line_at(scan, first)->function_line = innermost(scan)->function_line;
		line_at(scan, first)->kind = FL_STATEMENT_CONTROL;
	}
	return name.size;
}

/* Where a scan between braces is. */
struct brace_cursor {
	const char *heading;  /* the start of what would be the heading of a block that opened here */
	const char *line_end; /* of this line's code, without a comment */
	size_t open;          /* round and square brackets, within the innermost braces */
};

static void open_brace(struct scan *scan, struct brace_cursor *cursor, const char *at, uint32_t line)
{
	fl_span heading = fl_span_trim(fl_span_between(cursor->heading, at));
	/* Braces in a list of parameters or arguments, as in `f({a, b}) {`, are part of the heading. */
	if (cursor->open && heading.size && fl_is_one_of(heading.data[heading.size - 1], "(,:=")) {
		enter(scan, line, FL_SPAN(""), false)->in_list = true;
		cursor->heading = heading.data;
	} else {
		if (enter_block(scan, heading, line) && at + 1 < cursor->line_end)
			line_at(scan, line)->kind = FL_STATEMENT_PLAIN; /* the body starts on the same line */
		cursor->heading = at + 1;
	}
	innermost(scan)->indent = cursor->open;
	cursor->open = 0;
}

static void follow_brackets(struct scan *scan, struct brace_cursor *cursor, const char *at, uint32_t line)
{
	if ((*at == '}' || (*at == ';' && !cursor->open)) && !innermost(scan)->in_list)
		cursor->heading = at + 1;
	if (*at == '{') {
		open_brace(scan, cursor, at, line);
	} else if (*at == '}' && scan->depth) {
		cursor->open = innermost(scan)->indent;
		scan->depth--;
	} else if (*at == '(' || *at == '[') {
		cursor->open++;
	} else if ((*at == ')' || *at == ']') && cursor->open) {
		cursor->open--;
	}
}

/* Lines inside one pair of round or square brackets are one statement, unless a block starts or ends among them. */
static void scan_braces(struct scan *scan)
{
	struct brace_cursor cursor = {.heading = scan->code};
	uint32_t first = 1;
	for (uint32_t line = 1; line <= scan->outline->lines.count; line++) {
		fl_span code = code_of(scan, line, line);
		record(scan, line, line, kind_of(code));
		fl_span words = fl_span_trim(code);
		cursor.line_end = fl_span_end(words);
		for (size_t at = 0; at < words.size; at++)
			follow_brackets(scan, &cursor, words.data + at, line);
		bool has_brace = fl_span_has(code, "{") || fl_span_has(code, "}");
		if (!has_brace && !cursor.open && first < line)
			record(scan, first, line, line_at(scan, first)->kind);
		if (has_brace || !cursor.open)
			first = line + 1;
		if (!cursor.open && !words.size)
			cursor.heading = code.data;
	}
}

fl_outline fl_outline_scan(const char *path, fl_span source)
{
	if (fl_span_count_lines(source) > FL_OUTLINE_LINE_LIMIT)
		return (fl_outline){0};
	struct syntax syntax = syntax_of(path);
	fl_outline outline = {.indented = syntax.indented};
	source.data = fl_arena_copy(&outline.arena, source.data, source.size);
	for (fl_span rest = source, text; fl_span_next_line(&rest, &text);)
		FL_PUSH(outline.lines, (struct fl_outline_line){.text = text});

	FL_AUTO_FREE char *code = bare_code(source, syntax);
	FL_AUTO_FREE struct scan *scan = FL_NEW(struct scan);
	scan->outline = &outline;
	scan->source = source;
	scan->code = code;
	if (syntax.indented)
		scan_indented(scan);
	else
		scan_braces(scan);
	return outline;
}

void fl_outline_free(fl_outline *outline)
{
	free(outline->lines.items);
	fl_arena_free(&outline->arena);
}

struct fl_outline_line fl_outline_at(const fl_outline *outline, uint32_t line)
{
	if (line && line <= outline->lines.count)
		return outline->lines.items[line - 1];
	return (struct fl_outline_line){.text = FL_SPAN(""), .first = line, .last = line};
}

void fl_outline_detach(fl_outline *outline, uint32_t line)
{
	if (line && line <= outline->lines.count)
		outline->lines.items[line - 1].first = outline->lines.items[line - 1].last = line;
}

fl_span fl_outline_statement(const fl_outline *outline, uint32_t line)
{
	struct fl_outline_line entry = fl_outline_at(outline, line);
	fl_span first = fl_outline_at(outline, entry.first).text;
	fl_span last = fl_outline_at(outline, entry.last).text;
	return entry.first == entry.last ? first : (fl_span){first.data, (size_t)(last.data + last.size - first.data)};
}
