package report

import "example.com/disk/size"

func Line(name string, bytes int) string { return name + ": " + size.Format(bytes) }
