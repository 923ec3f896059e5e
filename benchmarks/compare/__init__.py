"""`fuzzybench compare`: parsing, testing and auditing a table of scores."""
