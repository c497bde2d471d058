void clock_stop_(int *id) { *id = 0; }
