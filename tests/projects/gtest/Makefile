check: range_test
	./range_test

range_test: range_test.cpp range.hpp
	$(CXX) -o $@ $< -lgtest_main -lgtest -pthread
