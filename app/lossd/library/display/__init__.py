"""How answers print, in a terminal and in a notebook."""
