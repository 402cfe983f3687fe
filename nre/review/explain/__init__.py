"""Why a text got a label, or why not."""
