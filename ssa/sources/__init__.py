"""Users' tables, from files or memory, as frames that the core can count."""
