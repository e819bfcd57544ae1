check:
	PYTHONPATH=. python3 -m unittest discover -s tests
