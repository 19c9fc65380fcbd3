"""Sources know where records live."""
