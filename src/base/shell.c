/* Words to a shell line and back. Nothing here runs a shell. */
#include "faultline/base/text.h"

void fl_buf_add_quoted(fl_buf *buf, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
	if (*word && word[strspn(word, plain)] == '\0') {
		fl_buf_puts(buf, word);
		return;
	}
	fl_buf_putc(buf, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			fl_buf_puts(buf, "'\\''");
		else
			fl_buf_putc(buf, *word);
	}
	fl_buf_putc(buf, '\'');
}

char *fl_shell_join(const char *const *argv)
{
	fl_buf line = {0};
	for (; argv && *argv; argv++) {
		if (line.size)
			fl_buf_putc(&line, ' ');
		fl_buf_add_quoted(&line, *argv);
	}
	return fl_buf_take(&line);
}

static bool escapes(char quote, char next)
{
	return next && (!quote || (quote == '"' && strchr("\"\\$`", next)));
}

bool fl_shell_split(const char *line, fl_strings *words)
{
	static const char blanks[] = " \t\r\n";
	char quote = 0;
	while (*(line += strspn(line, blanks))) {
		fl_buf word = {0};
		for (; *line && (quote || !strchr(blanks, *line)); line++) {
			if (*line == quote)
				quote = 0;
			else if (!quote && (*line == '\'' || *line == '"'))
				quote = *line;
			else
				fl_buf_putc(&word, *line == '\\' && escapes(quote, line[1]) ? *++line : *line);
		}
		fl_strings_take(words, fl_buf_take(&word));
	}
	return !quote;
}
