#include "range.hpp"

#include <gtest/gtest.h>

TEST(Joined, GrowsUp) { EXPECT_EQ((Range{1, 3}.joined({2, 5})), (Range{1, 5})); }
TEST(Joined, GrowsDown) { EXPECT_EQ((Range{3, 5}.joined({1, 4})), (Range{1, 5})); }
TEST(Joined, RefusesAGap) { EXPECT_THROW((Range{1, 2}.joined({4, 5})), std::invalid_argument); }
TEST(Joined, DISABLED_OfNothing) {}
