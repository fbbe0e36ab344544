"""The compiled loops. Callers check arguments and allocate; these only loop, without the GIL."""
