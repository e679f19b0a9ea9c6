"""The GRAM page's parts."""
