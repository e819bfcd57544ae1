package report

import "fmt"

func ExampleLine() {
	fmt.Println(Line("notes", 3<<20))
	// Output: notes: 3 MiB
}
