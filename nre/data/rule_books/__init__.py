"""Rule books as their owners keep them: tables, workbooks, folders, YAML and JSON."""
