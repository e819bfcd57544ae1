package size

import "fmt"

var units = []string{"B", "KiB", "MiB"}

func Format(bytes int) string {
	unit := 0
	for bytes >= 1024 {
		bytes /= 1024
		unit++
	}
	switch {
	case bytes == 0:
		return "empty"
	case unit > len(units)-1:
		return "over a " + units[unit]
	}
	return fmt.Sprint(bytes, " ", units[unit])
}
