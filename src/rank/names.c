#include "table.h"
void weigh_names(table *t) { (void)t; }
