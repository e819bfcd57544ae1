/* A diagnosis as JSON, and back. */
#include <math.h>

#include "faultline/diagnose.h"

static json_t *count_json(size_t count)
{
	return json_integer((json_int_t)count);
}

static json_t *feature_json(const fl_diagnosis *diagnosis, const struct fl_feature *feature)
{
	struct fl_feature_scores scores = fl_feature_scores(feature, diagnosis->failed, diagnosis->passed);
	return json_pack("{ss so so so so so so so so so so so}", "kind", fl_feature_class_name(feature->kind), "file",
	                 fl_json_text(feature->file), "line", count_json(feature->line), "text",
	                 fl_json_text(feature->text), "rho", fl_json_number(feature->rho), "ef", count_json(feature->ef),
	                 "ep", count_json(feature->ep), "ochiai", fl_json_number(scores.ochiai), "tarantula",
	                 fl_json_number(scores.tarantula), "dstar", fl_json_number(scores.dstar), "naish2",
	                 fl_json_number(scores.naish2), "gp13", fl_json_number(scores.gp13));
}

static json_t *conditions_json(const fl_diagnosis *diagnosis, const struct fl_condition *conditions, size_t count)
{
	json_t *list = json_array();
	for (size_t i = 0; i < count; i++) {
		json_t *condition = feature_json(diagnosis, &conditions[i].feature);
		json_object_set_new(condition, "negated", json_boolean(conditions[i].negated));
		json_array_append_new(list, condition);
	}
	return list;
}

static json_t *rule_json(const fl_diagnosis *diagnosis, const struct fl_rule *rule)
{
	return json_pack("{so so so so so so}", "text", fl_json_text(rule->text), "conditions",
	                 conditions_json(diagnosis, rule->conditions.items, rule->conditions.count), "alternatives",
	                 conditions_json(diagnosis, rule->alternatives.items, rule->alternatives.count), "failing",
	                 count_json(rule->failing), "passing", count_json(rule->passing), "chance",
	                 fl_json_number(rule->chance));
}

static json_t *node_json(const fl_diagnosis *diagnosis, size_t index)
{
	const struct fl_tree_node *node = &diagnosis->tree.items[index];
	json_t *object = json_pack("{so so}", "failing", count_json(node->failing), "passing", count_json(node->passing));
	json_object_set_new(object, "feature", node->is_leaf ? json_null() : feature_json(diagnosis, &node->feature));
	json_object_set_new(object, "held", node->is_leaf ? json_null() : node_json(diagnosis, node->held));
	json_object_set_new(object, "not_held", node->is_leaf ? json_null() : node_json(diagnosis, node->not_held));
	return object;
}

static json_t *class_json(const fl_diagnosis *diagnosis, enum fl_feature_class kind)
{
	const struct fl_class_summary *summary = &diagnosis->classes[kind];
	return json_pack("{ss sb so so so so}", "kind", fl_feature_class_name(kind), "collected", summary->collected,
	                 "features", count_json(summary->features), "best",
	                 summary->features ? feature_json(diagnosis, &summary->best) : json_null(), "mean_ochiai",
	                 fl_json_number(summary->features ? summary->mean_ochiai : NAN), "rho",
	                 fl_json_number(summary->features ? summary->rho : NAN));
}

json_t *fl_diagnosis_json(const fl_diagnosis *diagnosis)
{
	json_t *rules = json_array(), *features = json_array(), *classes = json_array();
	FL_EACH (rule, diagnosis->rules)
		json_array_append_new(rules, rule_json(diagnosis, rule));
	FL_EACH (feature, diagnosis->features)
		json_array_append_new(features, feature_json(diagnosis, feature));
	for (enum fl_feature_class kind = 0; kind < FL_FEATURE_CLASS_COUNT; kind++)
		json_array_append_new(classes, class_json(diagnosis, kind));
	json_t *document = json_pack("{so so so so so so so so}", "passed", count_json(diagnosis->passed), "failed",
	                             count_json(diagnosis->failed), "changed", count_json(diagnosis->changed), "accuracy",
	                             fl_json_number(diagnosis->accuracy), "precision", fl_json_number(diagnosis->precision),
	                             "recall", fl_json_number(diagnosis->recall), "baseline",
	                             fl_json_number(diagnosis->baseline), "folds", count_json(diagnosis->folds));
	json_object_set_new(document, "trust", json_string(fl_trust_name(diagnosis->trust)));
	json_object_set_new(document, "warning", fl_json_text(fl_trust_warning(diagnosis->trust)));
	json_object_set_new(document, "partial", json_boolean(diagnosis->partial));
	json_object_set_new(document, "diagnoses", rules);
	json_object_set_new(document, "tree", diagnosis->tree.count ? node_json(diagnosis, 0) : json_null());
	json_object_set_new(document, "features", features);
	json_object_set_new(document, "classes", classes);
	json_object_set_new(document, "notes", fl_json_texts(fl_strings_argv(&diagnosis->notes)));
	return document;
}

struct loader {
	fl_diagnosis *diagnosis;
	bool damaged;
};

static uint32_t load_count(struct loader *loader, const json_t *saved, const char *key)
{
	int64_t count = fl_json_get_int(saved, key);
	loader->damaged |= count < 0 || count > UINT32_MAX;
	return (uint32_t)count;
}

static double load_figure(const json_t *saved, const char *key)
{
	return json_is_number(json_object_get(saved, key)) ? fl_json_get_number(saved, key) : NAN;
}

static const char *load_text(struct loader *loader, const json_t *saved, const char *key)
{
	const char *text = fl_json_get_text(saved, key);
	loader->damaged |= !text;
	return fl_arena_strdup(&loader->diagnosis->arena, text);
}

static struct fl_feature load_feature(struct loader *loader, const json_t *saved)
{
	struct fl_feature feature = {.rho = load_figure(saved, "rho")};
	feature.file = load_text(loader, saved, "file");
	feature.text = load_text(loader, saved, "text");
	feature.line = load_count(loader, saved, "line");
	feature.ef = load_count(loader, saved, "ef");
	feature.ep = load_count(loader, saved, "ep");
	loader->damaged |= !fl_feature_class_find(fl_json_get_text(saved, "kind"), &feature.kind);
	return feature;
}

static struct fl_condition load_condition(struct loader *loader, const json_t *saved)
{
	return (struct fl_condition){load_feature(loader, saved), fl_json_get_bool(saved, "negated")};
}

static struct fl_rule load_rule(struct loader *loader, const json_t *saved)
{
	struct fl_rule rule = {.chance = load_figure(saved, "chance")};
	size_t index;
	json_t *item;
	rule.text = load_text(loader, saved, "text");
	rule.failing = load_count(loader, saved, "failing");
	rule.passing = load_count(loader, saved, "passing");
	json_array_foreach (json_object_get(saved, "conditions"), index, item)
		FL_PUSH(rule.conditions, load_condition(loader, item));
	json_array_foreach (json_object_get(saved, "alternatives"), index, item)
		FL_PUSH(rule.alternatives, load_condition(loader, item));
	loader->damaged |= !rule.conditions.count;
	return rule;
}

static size_t load_node(struct loader *loader, const json_t *saved, size_t depth)
{
	const json_t *feature = json_object_get(saved, "feature");
	struct fl_tree_node node = {.is_leaf = !json_is_object(feature) || depth == FL_DEPTH_LIMIT};
	size_t index = loader->diagnosis->tree.count;
	node.failing = load_count(loader, saved, "failing");
	node.passing = load_count(loader, saved, "passing");
	FL_PUSH(loader->diagnosis->tree, node);
	if (!node.is_leaf) {
		node.feature = load_feature(loader, feature);
		node.held = load_node(loader, json_object_get(saved, "held"), depth + 1);
		node.not_held = load_node(loader, json_object_get(saved, "not_held"), depth + 1);
	}
	loader->diagnosis->tree.items[index] = node;
	return index;
}

static void load_class(struct loader *loader, const json_t *saved)
{
	enum fl_feature_class kind;
	if (!fl_feature_class_find(fl_json_get_text(saved, "kind"), &kind))
		return;
	struct fl_class_summary *summary = &loader->diagnosis->classes[kind];
	summary->collected = fl_json_get_bool(saved, "collected");
	summary->features = load_count(loader, saved, "features");
	summary->mean_ochiai = load_figure(saved, "mean_ochiai");
	summary->rho = load_figure(saved, "rho");
	if (summary->features)
		summary->best = load_feature(loader, json_object_get(saved, "best"));
}

static void load_figures(struct loader *loader, const json_t *saved)
{
	fl_diagnosis *diagnosis = loader->diagnosis;
	diagnosis->passed = load_count(loader, saved, "passed");
	diagnosis->failed = load_count(loader, saved, "failed");
	diagnosis->changed = load_count(loader, saved, "changed");
	diagnosis->folds = load_count(loader, saved, "folds");
	diagnosis->accuracy = load_figure(saved, "accuracy");
	diagnosis->precision = load_figure(saved, "precision");
	diagnosis->recall = load_figure(saved, "recall");
	diagnosis->baseline = load_figure(saved, "baseline");
	diagnosis->partial = fl_json_get_bool(saved, "partial");
	while (diagnosis->trust < FL_TRUST_COUNT &&
	       !fl_str_equal(fl_trust_name(diagnosis->trust), fl_json_get_text(saved, "trust")))
		diagnosis->trust++;
	loader->damaged |= diagnosis->trust == FL_TRUST_COUNT;
}

fl_error *fl_diagnosis_load(fl_diagnosis **out, const json_t *saved)
{
	FL_AUTO(fl_diagnosis) *diagnosis = FL_NEW(fl_diagnosis);
	struct loader loader = {.diagnosis = diagnosis};
	size_t index;
	json_t *item;
	load_figures(&loader, saved);
	fl_json_get_texts(saved, "notes", &diagnosis->notes);
	json_array_foreach (json_object_get(saved, "diagnoses"), index, item)
		FL_PUSH(diagnosis->rules, load_rule(&loader, item));
	json_array_foreach (json_object_get(saved, "features"), index, item)
		FL_PUSH(diagnosis->features, load_feature(&loader, item));
	json_array_foreach (json_object_get(saved, "classes"), index, item)
		load_class(&loader, item);
	if (json_is_object(json_object_get(saved, "tree")))
		load_node(&loader, json_object_get(saved, "tree"), 0);
	if (loader.damaged || (diagnosis->trust == FL_TRUST_SOUND && !diagnosis->rules.count))
		return fl_error_new(FL_EINPUT, "the diagnosis is damaged; run faultline diagnose again");
	*out = FL_TAKE(diagnosis);
	return NULL;
}
