"""Parts shared between pages, and the parts of pages too large for one file."""
