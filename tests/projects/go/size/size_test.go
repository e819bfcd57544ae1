package size

import "testing"

func TestFormat(t *testing.T) {
	for _, row := range []struct {
		bytes int
		want  string
	}{{0, "empty"}, {1 << 30, "over a MiB"}, {2048, "2 KiB"}} {
		row := row
		t.Run(row.want, func(t *testing.T) {
			if got := Format(row.bytes); got != row.want {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestBytes(t *testing.T) {
	t.Parallel()
	if Format(5) != "5 B" {
		t.Fail()
	}
}

func TestNegative(t *testing.T) { t.Skip() }
