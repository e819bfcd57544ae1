module example.com/disk

go 1.19
