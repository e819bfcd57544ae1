/* The weights of the fused formula, as natural logarithms of odds. */
#pragma once

#define WEIGHT_OCHIAI 1.3
#define WEIGHT_PLACE 0.7
#define WEIGHT_CONTROL (-1.5)
#define WEIGHT_RAISE (-1.0)
#define WEIGHT_FUNCTION_NAME 1.0
#define WEIGHT_WORDS 1.0
#define WEIGHT_DEFINITION (-2.0)
#define WEIGHT_RECENT 0.7
#define WEIGHT_MOVES_FAILURE 1.2
#define WEIGHT_EDIT 1.5
#define WEIGHT_CUT 0.3
#define WEIGHT_UNDOING 5.0
#define WEIGHT_CHANGED 3.0
#define WEIGHT_ADDED (-0.7)
#define WEIGHT_BESIDE_CHANGE 0.0
#define WEIGHT_TRACE 1.0
#define WEIGHT_LOGS 1.5
#define WEIGHT_BISECTION 4.0
#define WEIGHT_CHECKPOINT 2.0
#define WEIGHT_DIAGNOSIS 1.0
#define WEIGHT_SLICE 0.7
