"""The page that puts a model beside its regexes, or beside another model."""
