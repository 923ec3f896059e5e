"""The sources of data sets: the catalogue, KEEL, UCI and OpenML."""
