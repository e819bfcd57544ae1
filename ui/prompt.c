/* Questions on the status line. */
#include "frame.h"

void prompt_close(struct prompt *prompt)
{
	free(prompt->label);
	text_field_free(&prompt->field);
	*prompt = (struct prompt){0};
}

static struct prompt *ask(struct view *view, const char *label)
{
	struct prompt *prompt = &bench_of(view)->prompt;
	prompt_close(prompt);
	prompt->asker = slot_of(view);
	prompt->label = fl_strdup(label);
	return prompt;
}

void ui_prompt(struct view *view, const char *label, const char *initial,
               void (*entered)(struct view *view, const char *text))
{
	struct prompt *prompt = ask(view, label);
	prompt->entered = entered;
	field_insert(&prompt->field, fl_span_of(initial));
}

void prompt_with_history(struct view *view, const char *label, enum history_kind kind,
                         void (*entered)(struct view *view, const char *text))
{
	struct prompt *prompt = ask(view, label);
	prompt->entered = entered;
	prompt->kind = kind;
	prompt->field.history = history_of(&bench_of(view)->history, kind);
}

void ui_confirm(struct view *view, const char *question, void (*agreed)(struct view *view))
{
	ask(view, question)->agreed = agreed;
}

/* The answer may ask the next question, so the prompt is closed first. */
static void answer(struct workbench *bench)
{
	struct prompt asked = bench->prompt;
	struct slot *slot = asked.asker;
	bench->prompt = (struct prompt){0};
	FL_AUTO(fl_error) *unkept =
		asked.field.history ? history_add(&bench->history, asked.kind, fl_buf_str(&asked.field.text)) : NULL;
	if (unkept)
		say_note(bench, unkept->message);
	if (asked.entered)
		HOLDING_CURSOR(slot, asked.entered(&slot->view, fl_buf_str(&asked.field.text)));
	else if (asked.cut_short)
		say(bench, "Not done: the question does not fit. Enlarge the window.");
	else
		HOLDING_CURSOR(slot, asked.agreed(&slot->view));
	prompt_close(&asked);
}

void prompt_key(struct workbench *bench, int key)
{
	struct prompt *prompt = &bench->prompt;
	bool backs_out = key == KEY_ESCAPE || key == CONTROL('C') || key == CONTROL('G');
	if (prompt->agreed ? key == 'y' || key == 'Y' : key == '\r')
		answer(bench);
	else if (prompt->agreed || backs_out)
		prompt_close(prompt);
	else if (key == '\t' && prompt->kind == HISTORY_COMMAND)
		field_complete(&prompt->field);
	else
		field_key(&prompt->field, key);
}

void prompt_paste(struct prompt *prompt, char byte)
{
	if (prompt->entered)
		field_insert(&prompt->field, (unsigned char)byte < ' ' ? FL_SPAN(" ") : (fl_span){&byte, 1});
}
