"""The template method (Nnessy), template libraries, and the search for relatives."""
