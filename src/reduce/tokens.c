/* The tokeniser. Strings and comments are single tokens, so that the brackets in them do not count. */
#include "tokens.h"

#include "faultline/base/bytes.h"

/* How many unclosed openers, such as <br>, a closer may look past. */
#define UNCLOSED_LIMIT 8

struct lexer {
	fl_span text;
	bool has_tags;
	bool comments_close;
	fl_tokens *tokens;
	FL_VEC(uint32_t) open;
};

static bool is_word(char byte)
{
	return (unsigned char)byte >= 0x80 || fl_is_alnum(byte) || byte == '_';
}

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r';
}

static size_t run_size(fl_span rest, bool (*belongs)(char))
{
	size_t size = 0;
	while (size < rest.size && belongs(rest.data[size]))
		size++;
	return size;
}

/* A quote that is not closed on its line is only a sign. */
static size_t string_size(fl_span rest)
{
	for (size_t i = 1; i < rest.size && rest.data[i] != '\n'; i++) {
		if (rest.data[i] == rest.data[0])
			return i + 1;
		i += rest.data[i] == '\\';
	}
	return 1;
}

static size_t comment_size(struct lexer *lexer, fl_span rest, char before)
{
	if (fl_span_starts(rest, "//") && before != ':') {
		const char *end = memchr(rest.data, '\n', rest.size);
		return end ? (size_t)(end - rest.data) : rest.size;
	}
	if (!lexer->comments_close || !fl_span_starts(rest, "/*"))
		return 1;
	size_t end = fl_span_find(fl_span_from(rest, 2), "*/");
	lexer->comments_close = end != FL_NONE;
	return lexer->comments_close ? end + 4 : 1;
}

static size_t tag_size(fl_span rest)
{
	for (size_t i = 1; i < rest.size && rest.data[i] != '<'; i++)
		if (rest.data[i] == '>')
			return is_word(rest.data[1]) || rest.data[1] == '/' ? i + 1 : 1;
	return 1;
}

static size_t token_size(struct lexer *lexer, size_t at)
{
	fl_span rest = fl_span_from(lexer->text, at);
	char byte = rest.data[0];
	char before = (char)(at ? lexer->text.data[at - 1] : '\n');
	if (is_word(byte))
		return run_size(rest, is_word);
	if (is_blank(byte))
		return run_size(rest, is_blank);
	/* After a letter it is an apostrophe, unless the letter is one of Python's string prefixes. */
	if (byte == '"' || (byte == '\'' && (!is_word(before) || fl_is_one_of(before, "bfr"))))
		return string_size(rest);
	if (byte == '/')
		return comment_size(lexer, rest, before);
	if (byte == '<' && lexer->has_tags)
		return tag_size(rest);
	return byte == '\\' && rest.size > 1 ? 2 : 1;
}

static bool closes(fl_span opener, fl_span closer)
{
	if (!fl_span_eat(&closer, "</"))
		return opener.data[0] == (closer.data[0] == ')' ? '(' : closer.data[0] == ']' ? '[' : '{');
	return fl_span_eat(&opener, "<") && fl_span_equal(fl_span_head(opener, run_size(opener, is_word)),
	                                                  fl_span_head(closer, run_size(closer, is_word)));
}

static void pair_up(struct lexer *lexer, uint32_t closer, fl_span text)
{
	for (size_t back = 1; back <= FL_MIN(lexer->open.count, UNCLOSED_LIMIT); back++) {
		struct fl_token *opener = &lexer->tokens->items[lexer->open.items[lexer->open.count - back]];
		if (closes((fl_span){lexer->text.data + opener->start, opener[1].start - opener->start}, text)) {
			opener->kind = FL_TOKEN_OPEN;
			opener->last = closer;
			lexer->tokens->items[closer].kind = FL_TOKEN_CLOSE;
			lexer->open.count -= back;
			return;
		}
	}
}

static void add_token(struct lexer *lexer, size_t at, size_t size)
{
	fl_span text = {lexer->text.data + at, size};
	uint32_t index = (uint32_t)lexer->tokens->count;
	char byte = text.data[0];
	enum fl_token_kind kind = byte == '\n' ? FL_TOKEN_NEWLINE : is_blank(byte) ? FL_TOKEN_BLANK : FL_TOKEN_OTHER;
	FL_PUSH(*lexer->tokens, (struct fl_token){(uint32_t)at, index, kind});
	if (fl_is_one_of(byte, ")]}") || fl_span_starts(text, "</"))
		pair_up(lexer, index, text);
	else if (fl_is_one_of(byte, "([{") || (byte == '<' && size > 1 && !fl_span_ends(text, "/>")))
		FL_PUSH(lexer->open, index);
}

void fl_tokenise(fl_span text, fl_tokens *out)
{
	struct lexer lexer = {.text = text, .has_tags = fl_span_has(text, "</"), .comments_close = true, .tokens = out};
	for (size_t at = 0, size; at < text.size; at += size) {
		size = token_size(&lexer, at);
		add_token(&lexer, at, size);
	}
	FL_PUSH(*out, (struct fl_token){(uint32_t)text.size, (uint32_t)out->count, FL_TOKEN_OTHER});
	free(lexer.open.items);
}
