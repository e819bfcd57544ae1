#include <ostream>
#include <stdexcept>

struct Range {
	int low, high;

	bool operator==(const Range &other) const { return low == other.low && high == other.high; }

	Range joined(const Range &other) const
	{
		if (other.low > high)
			throw std::invalid_argument("there is a gap");
		Range both = *this;
		if (other.low < low)
			both.low = other.high;
		if (other.high > high)
			both.high = other.high;
		return both;
	}
};

inline std::ostream &operator<<(std::ostream &out, const Range &range)
{
	return out << range.low << ".." << range.high;
}
