"""Users' models, from wherever they are kept, behind one call."""
