"""When a stored fold result is reused: keys, dependencies, the store and the baselines."""
